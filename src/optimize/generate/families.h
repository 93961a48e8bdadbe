/* Which work-items of a launch to bundle. */
#pragma once

#include "kernel/emit_cl/bundle.h"
#include "optimize/search/proposal.h"

struct choice {
    struct bundle bundle;
    double cost; /* for each work-item, against 1 for the kernel as it is */
    size_t order;
};

/* `plain` has the kernel and the launch. Rank 0 promises most, and 1 is the best of another kind. NULL if
 * there is none. */
const struct choice *choose_family(const struct request *request, struct arena *scratch, struct bundle plain,
                                   size_t width, size_t rank);
