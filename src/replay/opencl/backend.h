/* Sessions on an OpenCL device. */
#pragma once

#include "replay/opencl/context.h"

/* In the context that the model's other sessions with these options have. */
THNEED_CHECKED thneed_status opencl_session_open(const thneed_model *model,
                                                 const thneed_session_options *options,
                                                 thneed_session **session);
/* In the caller's, which must outlive the session. Each frame runs all entry points, as tools want it. */
THNEED_CHECKED thneed_status session_create(struct context *context, const thneed_model *model,
                                            enum submission submission, thneed_session **session);
