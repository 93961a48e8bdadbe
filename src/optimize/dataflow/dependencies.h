/* Which launches can run side by side. */
#pragma once

#include "optimize/version.h"

/* Makes them branches, each after the launches that it conflicts with. There must be none yet. Gives the
 * number of branches. */
size_t mark_branches(struct arena *arena, struct version *version);
