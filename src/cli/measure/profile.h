/* The ways in which thneed profile shows a timeline. */
#pragma once

#include "cli/common/subcommand.h"
#include "tools/inspect/inspect.h"
#include "tools/measure/timeline.h"

struct profile {
    struct tool *tool;
    const char *input;
    struct timeline timeline;
    struct outline outline;
};

/* The tables show so many of the slowest commands, or with NONE all of them in the frame's order. */
THNEED_CHECKED thneed_status profile_print(const struct profile *profile, size_t shown);
/* In Chrome's trace event format. */
THNEED_CHECKED thneed_status profile_write_trace(const struct profile *profile, struct pending_file *file);
/* Adds what tells a command from the others to an object. */
void profile_put_command(struct json_writer *writer, cJSON *json, const struct profile *profile,
                         size_t command);
