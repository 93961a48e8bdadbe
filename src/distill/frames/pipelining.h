#pragma once

#include "distill/frames/period.h"

/* The trace's operations as if the app finished each frame before it began the next. Empty if it does. */
event_list undo_pipelining(const struct trace *trace, const struct period *period);
