/* Drops the commands whose results nobody uses. None of them can write a byte that, on any input, reaches an
 * output, the state or a pinned launch. */
#include "analysis/dataflow/liveness.h"
#include "optimize/optimizer.h"

#include <string.h>

size_t drop_dead_commands(struct optimizer *optimizer, struct version *version)
{
    struct arena scratch = {.exhausted = optimizer->arena->exhausted};
    size_t count = version->model.commands.count;
    bool *is_dropped = memset(NEW(&scratch, bool, count), true, count);
    const bool *is_needed = liveness_find(&scratch, version, is_dropped).is_needed;
    for (size_t i = 0; i < count; i++)
        is_dropped[i] = !is_needed[i];
    version_drop_commands(version, is_dropped);
    arena_free(&scratch);
    return count - version->model.commands.count;
}
