/* The first frames may be a warm-up, which belongs to the set-up. */
#pragma once

#include "distill/ports/candidates.h"

/* Scalars that change only while the data stands still were being tuned. Blank frames that come before real
 * ones warm up, and their effect on state is part of the set-up. The allocations have their roles. */
struct recut recut_by_warm_up(const struct candidates *candidates, const struct allocation *allocations);
/* The frames before one that replay got wrong may have been a warm-up that ended in a reset. */
struct recut recut_by_mismatch(const struct candidates *candidates, size_t frame);
