#include "optimize/generate/generate.h"
#include "optimize/passes/passes.h"
#include "optimize/search/search.h"

/* What promises less is not worth a compilation. */
static const double MAX_COST = 0.87;

struct variant {
    size_t cpu_width, gpu_width;
    size_t rank; /* of the family, by its cost */
    bool contracts;
};
static const struct variant variants[] = {
    {32, 4, 0, false}, {32, 4, 1, false}, {64, 8, 0, false}, {16, 2, 0, false}, {32, 4, 0, true}};

static bool propose_widened(const struct request *request, struct arena *scratch, struct proposal *proposal)
{
    const struct optimizer *optimizer = request->optimizer;
    const struct variant *variant = &variants[request->variant];
    struct bundle plain = {
        rewritable_kernel(optimizer->eligibility, request->analyzed, request->sequence.first),
        requested_launch(request, 0), .contracts = variant->contracts};
    if (!plain.kernel)
        return false;
    const struct choice *choice = choose_family(
        request, scratch, plain, optimizer->testbed->device.is_cpu ? variant->cpu_width : variant->gpu_width,
        variant->rank);
    if (!choice && request->variant == 0)
        explain(
            optimizer->reporter, "launch %zu (%s) has no work-items that are sure to take the same branches",
            model_launch_number(&request->analyzed->model, request->sequence.first), plain.launch->kernel);
    if (!choice || (choice->cost > MAX_COST && !optimizer->ignores_timing))
        return false;
    struct bundle bundle = choice->bundle;
    size_t extent[3];
    needed_extent(request, extent);
    pack_weights(request, &bundle);
    struct generated generated = regenerate(scratch, &request->analyzed->model, &bundle, 1, extent);
    generated.launch.kernel = arena_format(request->arena, "%s", generated.launch.kernel);
    DETACH(request->arena, generated.launch.arguments);
    *proposal = propose_regenerated(request, generated);
    return true;
}

/* The analyses of all families are large, and a hotspot may have thousands of launches. */
static bool propose(const struct request *request, struct proposal *proposal)
{
    struct arena scratch = {.exhausted = request->arena->exhausted};
    bool has_proposal = propose_widened(request, &scratch, proposal);
    arena_free(&scratch);
    return has_proposal;
}

size_t widen_launches(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    struct search search = {independent_launches(optimizer->arena, analyzed),
                            COUNT_OF(variants) - (optimizer->tolerance == 0), propose, false};
    return search_hotspots(optimizer, analyzed, &search);
}
