#pragma once

#include "distill/trace/trace.h"

/* Completes a trace that has only its objects and its ending: attaches each transfer to an operation, and
 * drops those that can make no difference. */
void attach_transfers(struct trace *trace, const event_list *events);
