/* An app that runs one step several times a frame, and passes each result on through the host, repeats itself
 * more often than it takes new data. */
#pragma once

#include "distill/ports/plan.h"

/* Has such frames joined, or warns if they come unevenly. */
struct recut recut_by_repeated_steps(struct arena *arena, const struct port_plan *plan, struct notes *notes);
