/* What the two forms of thneed info share. */
#pragma once

#include "cli/common/subcommand.h"
#include "tools/inspect/inspect.h"

struct info {
    struct tool *tool;
    struct arena *arena;
    const thneed_model *model;
    struct outline outline;
    size_t *rotation_of;               /* for each allocation, or NONE */
    size_t *binary_counts;             /* for each target */
    size_t *binary_sizes;              /* likewise */
    const struct target *first_device; /* NULL unless the first target has a name */
};

void info_print_text(const struct info *info, bool shows_all);
THNEED_CHECKED thneed_status info_print_json(const struct info *info);

/* "source", "il", "object", "linked" or "binary" */
const char *program_form(const struct program *program);
size_t program_units_size(const struct program *program);
/* The allocations that a command names, in the order of its arguments, or its target first. */
index_list command_objects(const struct info *info, const struct command *command);
