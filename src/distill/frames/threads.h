#pragma once

#include "distill/frames/period.h"

/* Reorders the trace if its threads hide a longer stretch than the period that it has now, and says so. */
bool untangle_threads(struct trace *trace, const struct period *strict);
