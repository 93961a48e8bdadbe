/* Parts of a model and of a device as the toolbox shows them. The arena must end the process when it is
 * exhausted. */
#pragma once

#include "graph/model.h"
#include "serialize/json/writer.h"

/* A copy. */
const char *printable_text(struct arena *arena, const char *text);

/* "a, b and 3 more", or "none" */
const char *list_text(struct arena *arena, word_list words, size_t limit);
/* "1x3x224" */
const char *sizes_text(struct arena *arena, const size_t *sizes, size_t count);
/* "auto" where the driver chooses. */
const char *local_size_text(struct arena *arena, const struct launch *launch);
/* Printable. */
const char *target_text(struct arena *arena, const struct target *target);
/* A launch's kernel, or "write input0", "copy" and the like. */
const char *command_name(struct arena *arena, const thneed_model *model, const struct command *command);
/* The bytes that a command other than a launch moves. */
size_t transfer_size(const thneed_model *model, const struct command *command);

/* These add their keys to an object. */
void put_target_names(struct json_writer *writer, cJSON *json, const struct target *target);
void put_launch_facts(struct json_writer *writer, cJSON *json, const struct launch *launch, size_t number);

static inline const char *yes_or_no(bool flag)
{
    return flag ? "yes" : "no";
}
