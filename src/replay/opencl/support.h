/* Names what a device lacks for a model. Each fails only if it finds such a thing. */
#pragma once

#include "replay/opencl/context.h"

THNEED_CHECKED thneed_status check_image_support(struct context *context, const struct image_layout *image,
                                                 cl_mem_flags flags);
/* For a program that failed to build. A source may enable an extension only where it exists, so this cannot
 * be asked beforehand. */
THNEED_CHECKED thneed_status check_extensions(struct context *context, const struct program *program);
/* With the kernel's local memory arguments set. */
THNEED_CHECKED thneed_status check_work_group(const struct context *context, cl_kernel kernel,
                                              const struct launch *launch);

/* The names of the constants from CL_R and from CL_SNORM_INT8 on, which run without a gap, between spaces. */
extern const char channel_orders[], channel_types[];
