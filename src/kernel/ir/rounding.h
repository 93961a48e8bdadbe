/* Whether a kernel could round differently once the compiler knows its integer scalars and its ids. A run
 * shows that only if the result reaches memory, which may take a rare input. */
#pragma once

#include "graph/model.h"
#include "kernel/ir/ir.h"

/* What in the kernel is at risk, or NULL. Floating-point scalars must stay unknown to the compiler. */
const char *find_rounding_risk(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                               const char *options, bool divides_exactly);
/* Whether it may store what the compiler knows, and so pass it on to a kernel that it is fused with. */
bool stores_known_values(struct arena *arena, const struct kernel *kernel);
