#include "optimize/generate/generate.h"
#include "optimize/passes/passes.h"
#include "optimize/search/search.h"

enum { EXACT, RELAXED };

static bool propose(const struct request *request, struct proposal *proposal)
{
    *proposal = propose_wrapper(request, request->variant == RELAXED);
    return true;
}

size_t bake_scalars(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    struct search search = {.variant_count = optimizer->tolerance > 0 ? 2 : 1, .propose = propose};
    for (size_t i = 0; i < analyzed->effects.count; i++)
        if (!is_generated(optimizer->eligibility, analyzed, i) &&
            wrappable_kernel(optimizer->eligibility, analyzed, i))
            *APPEND(optimizer->arena, search.sequences) = (struct sequence){i, 1};
    return search_hotspots(optimizer, analyzed, &search);
}
