/* Gives a launch a kernel of its own, with its scalars and sizes as constants, its buffers marked as not
 * aliasing, and without the work-items that write nothing. */
#include "optimize/search/wrap.h"

enum { EXACT, RELAXED };

static bool propose(const struct request *request, struct proposal *proposal)
{
    *proposal = propose_wrapper(request, request->variant == RELAXED);
    return true;
}

size_t bake_scalars(struct optimizer *optimizer, struct version *version)
{
    struct search search = {.variant_count = optimizer->options->tolerance > 0 ? 2 : 1, .propose = propose};
    for (size_t i = 0; i < version->effects.count; i++)
        if (!version->effects.items[i].is_specialized && wrappable_kernel(optimizer, version, i))
            *APPEND(optimizer->arena, search.runs) = (struct run){i, 1};
    return search_sites(optimizer, version, &search);
}
