#pragma once

#include "distill/trace/trace.h"

/* Checks each record, orders the commands and attaches the transfers. The trace borrows the journal's bytes.
 */
THNEED_CHECKED thneed_status trace_read(struct arena *arena, struct bytes journal, struct trace *trace);
