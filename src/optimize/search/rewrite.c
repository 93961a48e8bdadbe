#include "optimize/search/rewrite.h"

#include "analysis/survey/readings.h"
#include "kernel/ir/dependence.h"

const struct kernel *rewritable_kernel(struct optimizer *optimizer, const struct version *version,
                                       size_t command)
{
    if (!version->effects.items[command].is_independent || version->effects.items[command].is_fragile)
        return NULL;
    const struct launch *launch = &version->model.commands.items[command].launch;
    /* A driver may apply other options when it builds in one step than when it compiles and links. */
    if (version->model.programs.items[launch->program].linked)
        return NULL;
    const struct kernel *kernel = read_kernel(optimizer, &version->model, launch);
    return kernel && kernel->can_be_regenerated && (!kernel->uses_groups || has_whole_groups(launch)) ? kernel
                                                                                                      : NULL;
}
