#pragma once

#include "distill/frames/period.h"

/* Puts the operations in an order that repeats, if the app's threads or pipelining hid it, and gives the
 * period of that order. */
struct period reorder_into_period(struct trace *trace);
