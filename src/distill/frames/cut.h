#pragma once

#include "distill/frames/period.h"

/* A cycle of operations has no beginning of its own. Gives the place at which the app's first whole frame in
 * the stretch begins. */
size_t find_cut(const struct trace *trace, const struct period *period);
