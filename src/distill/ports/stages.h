/* Host steps: what enters after a read-back in the same frame may have been computed from it, by code that
 * the capture cannot see. */
#pragma once

#include "distill/ports/plan.h"

/* The plan with a new stage at each host step. The outputs that such a step may need become required. */
struct port_plan split_into_stages(struct arena *arena, const struct port_plan *plan, struct notes *notes);
