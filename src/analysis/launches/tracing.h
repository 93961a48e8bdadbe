/* Finds out what each launch may read and write. The launches of one kernel are traced in one child. */
#pragma once

#include "analysis/effects/analyzed_model.h"
#include "analysis/launches/kernel_cache.h"
#include "trial/testbed.h"

struct tracing {
    struct arena *arena; /* ends the process when it is exhausted */
    const struct testbed *testbed;
    struct kernel_cache *kernels;
    const struct reporter *reporter;
    double deadline; /* by clock_seconds: no kernel is begun after it */
    double timeout;  /* for the launches of one kernel, on top of the testbed's */
};

/* Makes the effects of the launches exact, the most expensive first. The others stay as they are. */
void trace_launches(const struct tracing *tracing, struct analyzed_model *analyzed);
