#pragma once

#include "distill/support/notes.h"
#include "distill/trace/trace.h"

struct context;

/* Leaves a model of the trace with only the programs that it launches, and with the binaries of the context
 * in which it has run. */
THNEED_CHECKED thneed_status take_programs(struct arena *arena, struct context *context,
                                           const struct trace *trace, thneed_model *model,
                                           struct notes *notes);
