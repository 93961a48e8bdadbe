/* The context that a model's sessions on one device, and in one OpenCL context, have in common. */
#pragma once

#include "replay/opencl/context.h"

/* The one that this model's other sessions use for these options, or a new one. */
THNEED_CHECKED thneed_status context_acquire(const thneed_model *model, const thneed_session_options *options,
                                             struct context **context);
void context_release(struct context *context);
