#include "optimize/search/wrap.h"

#include "analysis/survey/readings.h"
#include "kernel/emit_cl/wrapper.h"
#include "kernel/ir/dependence.h"
#include "kernel/ir/options.h"

const struct kernel *wrappable_kernel(struct optimizer *optimizer, const struct version *version,
                                      size_t command)
{
    const struct effect *effect = &version->effects.items[command];
    const struct launch *launch = &version->model.commands.items[command].launch;
    if (!effect->is_traced || effect->is_pinned || effect->is_fragile ||
        version->model.programs.items[launch->program].linked)
        return NULL;
    const struct kernel *kernel = read_kernel(optimizer, &version->model, launch);
    /* OpenCL leaves it to the driver what a called kernel's local variables mean. And a kernel whose
     * work-items meet without a barrier owes its results to an order that another compilation need not keep.
     */
    if (!kernel || kernel->has_local_variables || (!effect->is_independent && !kernel->has_barriers))
        return NULL;
    return has_whole_groups(launch) || (effect->is_independent && !kernel->uses_groups) ? kernel : NULL;
}

struct proposal propose_wrapper(const struct request *request, bool relaxes)
{
    const thneed_model *model = &request->version->model;
    const struct launch **launches = NEW(request->arena, const struct launch *, request->run.count);
    struct wrapping wrapping = {read_kernel(request->optimizer, model, requested_launch(request, 0)),
                                &model->programs.items[requested_launch(request, 0)->program], launches,
                                request->run.count, .may_restrict = true};
    for (size_t place = 0; place < request->run.count; place++) {
        launches[place] = requested_launch(request, place);
        wrapping.may_restrict &= requested_effect(request, place)->is_independent;
    }
    const char *options = program_source_options(wrapping.program);
    /* Under relaxed options, a compiler that knows less is likelier to do as it did for the app. */
    wrapping.bakes_integers = !request->is_retry;
    wrapping.bakes_floats = relaxes;
    needed_extent(request, wrapping.extent);
    if (relaxes)
        options = arena_format(request->arena, "%s -cl-unsafe-math-optimizations", options);
    return propose_generated(request, write_wrapper(request->arena, model, &wrapping), options);
}
