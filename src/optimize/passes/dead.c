#include "analysis/dataflow/dataflow.h"
#include "optimize/passes/passes.h"

#include <string.h>

size_t drop_dead_commands(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    struct arena scratch = {.exhausted = optimizer->arena->exhausted};
    size_t count = analyzed->model.commands.count;
    bool *is_dropped = memset(NEW(&scratch, bool, count), true, count);
    const bool *is_needed = liveness_find(&scratch, analyzed, is_dropped).is_needed;
    for (size_t i = 0; i < count; i++)
        is_dropped[i] = !is_needed[i];
    analyzed_drop_commands(analyzed, is_dropped);
    arena_free(&scratch);
    return count - analyzed->model.commands.count;
}
