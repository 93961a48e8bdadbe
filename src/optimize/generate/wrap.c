#include "optimize/generate/generate.h"

#include "kernel/emit_cl/emit_cl.h"
#include "kernel/options.h"

struct proposal propose_wrapper(const struct request *request, bool relaxes)
{
    const thneed_model *model = &request->analyzed->model;
    const struct launch **launches = NEW(request->arena, const struct launch *, request->sequence.count);
    struct wrapping wrapping = {read_kernel(request->optimizer->kernels, model, requested_launch(request, 0)),
                                &model->programs.items[requested_launch(request, 0)->program], launches,
                                request->sequence.count, .may_restrict = true};
    for (size_t place = 0; place < request->sequence.count; place++) {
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
