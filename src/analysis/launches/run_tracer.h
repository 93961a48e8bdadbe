/* Builds and runs the tracer of one launch. */
#pragma once

#include "analysis/effects/effect.h"
#include "kernel/ir/ir.h"
#include "replay/opencl/context.h"

/* In a child. The effect comes with a footprint for each view, and all of it is made exact. */
THNEED_CHECKED thneed_status run_tracer(struct arena *arena, struct context *context, cl_command_queue queue,
                                        const thneed_model *model, const struct kernel *kernel,
                                        const struct launch *launch, struct effect *effect);
