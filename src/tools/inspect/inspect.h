/* What the tools share for looking at a model. */
#pragma once

#include "graph/model.h"
#include "graph/words.h"
#include "serialize/json/writer.h"

/* Launches by number and by kernel, worked out in one pass. */
struct kernel_use {
    const char *name;
    size_t launches; /* a launch's variants for all phases count as one */
};

struct outline {
    size_t counts[OPERATION_COUNT];       /* in a frame of the last phase */
    LIST(struct kernel_use) kernels;      /* by name, in the order of their first launches */
    size_t *program_launches;             /* for each program */
    size_t *launch_numbers;               /* for each command, as model_launch_number gives them */
    size_t *rotation_of;                  /* for each allocation, or NONE */
    size_t *binary_counts, *binary_sizes; /* for each target */
    size_t *kernel_of;                    /* for each command: a place in kernels, or NONE */
};

/* The arena must end the process when it is exhausted. */
struct outline outline_model(struct arena *arena, const thneed_model *model);

/* Whether the program has a binary that this target's driver is offered. target may be NONE. */
bool program_offers_binary(const thneed_model *model, const struct program *program, size_t target);

/* Launches and tensors as users name them: LAUNCH or LAUNCH:ARGUMENT. A launch is its number, or the name of
 * a kernel that only one launch runs. The arena must end the process when it is exhausted. */
struct launch_place {
    size_t launch;
    size_t argument;     /* a buffer or an image, or NONE */
    index_list commands; /* one, or one for each phase */
};

/* Of the launches that run a kernel of that name. */
enum among_several { TAKE_NONE, TAKE_FIRST, TAKE_LAST };

THNEED_CHECKED thneed_status find_place_among(struct arena *arena, const thneed_model *model,
                                              const char *text, enum among_several choice,
                                              struct launch_place *place);

THNEED_CHECKED static inline thneed_status find_place(struct arena *arena, const thneed_model *model,
                                                      const char *text, struct launch_place *place)
{
    return find_place_among(arena, model, text, TAKE_NONE, place);
}

/* Parts of a model and of a device as the toolbox shows them. The arena must end the process when it is
 * exhausted. */

/* "1x3x224" */
const char *sizes_text(struct arena *arena, const size_t *sizes, size_t count);
/* "auto" where the driver chooses. */
const char *local_size_text(struct arena *arena, const struct launch *launch);
const char *target_text(struct arena *arena, const struct target *target);
/* A launch's kernel, or "write input0", "copy" and the like. */
const char *command_name(struct arena *arena, const thneed_model *model, const struct command *command);
/* "source", "il", "object", "linked" or "binary" */
const char *program_form(const struct program *program);
size_t program_units_size(const struct program *program);
/* The allocations that a command names, in the order of its arguments, or its target first. */
index_list command_objects(struct arena *arena, const thneed_model *model, const struct command *command);
/* The bytes that a command other than a launch moves. */
size_t transfer_size(const thneed_model *model, const struct command *command);

/* These add their keys to an object. */
void put_target_names(struct json_writer *writer, cJSON *json, const struct target *target);
void put_launch_facts(struct json_writer *writer, cJSON *json, const struct launch *launch, size_t number);
void put_command_facts(struct json_writer *writer, cJSON *json, struct arena *arena,
                       const thneed_model *model, const struct outline *outline, size_t command);
