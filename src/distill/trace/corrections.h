/* What the user or a second run says about which uploads are inputs. Both add that to the trace's events. */
#pragma once

#include "distill/trace/trace.h"

THNEED_CHECKED thneed_status pair_runs(struct trace *trace, const struct trace *second);
/* The indexes count the trace's uploads. */
THNEED_CHECKED thneed_status state_uploads(struct trace *trace, const index_list *uploads,
                                           enum stated_use use);
