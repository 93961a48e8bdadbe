/* Running and tracing a model's launches, to find their effects. */
#pragma once

#include "analysis/effects/effects.h"
#include "base/messages.h"
#include "kernel/import/import.h"
#include "trial/devices.h"

/* How a long job tells its user what it is doing. */
struct reporter {
    bool is_verbose;
    const char *step;
};

void reporter_begin(struct reporter *reporter, const char *step);
void reporter_progress(const struct reporter *reporter, size_t done, size_t total);
/* Only if it is verbose, and after the step's name: why something was left alone or dropped. */
void explain(const struct reporter *reporter, const char *format, ...) PRINTF_LIKE(2);

/* The kernels of a model's launches as IR. Each is read once. */
struct kernel_cache {
    struct arena *arena; /* ends the process when it is exhausted */
    const struct reporter *reporter;

    struct front_end front_end;
    LIST(const struct kernel *) kernels; /* NULL for one that cannot be read */
    struct table by_program_and_name;
};

/* NULL if the kernel cannot be read, which is explained once, or does not suit the launch's arguments. */
const struct kernel *read_kernel(struct kernel_cache *cache, const thneed_model *model,
                                 const struct launch *launch);

/* Equal for launches that differ only in the memory that they are given. */
uint64_t launch_shape_hash(const thneed_model *model, const struct launch *launch);

/* What one run of a model shows: how long each command takes, and which programs may have side effects.
 * Opens the testbed and fills in its times. Gives a copy of the model without its direct transfers and launch
 * hashes, in which each launch counts as touching all that it is given. device is as for a session. */
THNEED_CHECKED thneed_status first_run(struct arena *arena, const char *device, const thneed_model *model,
                                       struct testbed *testbed, struct analyzed_model *analyzed);

/* Finds out what each launch may read and write. The launches of one kernel are traced in one child. */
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
