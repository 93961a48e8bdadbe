/* A driver's binaries for a model's programs. They are taken after the kernels have run with their real
 * sizes, because only then do they hold the code for those, and let the model start at once.
 *
 * Each function gives a binary for the target to the programs that lack one, unless the driver has none. The
 * arena must end the process when it is exhausted. */
#pragma once

#include "replay/opencl/context.h"

/* From a context in which the model has run. */
THNEED_CHECKED thneed_status take_binaries(struct arena *arena, struct context *context, thneed_model *model,
                                           size_t target);

struct binary_workers {
    const char *device; /* as for child_start */
    size_t count;       /* a driver may compile once more for a binary, so the programs are shared out */
    double timeout;
};

/* Child processes run the model first. */
THNEED_CHECKED thneed_status run_and_take_binaries(struct arena *arena, struct binary_workers workers,
                                                   thneed_model *model, size_t target);

/* Fails unless every program has one. */
THNEED_CHECKED thneed_status require_binaries(const thneed_model *model, size_t target, const char *device);
