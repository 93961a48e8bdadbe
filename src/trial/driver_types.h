/* The element types of kernels' parameters, as the driver tells them. It does not see through typedefs. */
#pragma once

#include "replay/opencl/context.h"

/* programs has a zeroed entry for each of the model's, which are built again with argument info. */
thneed_type driver_parameter_type(struct context *context, const thneed_model *model, cl_program *programs,
                                  const struct launch *launch, size_t argument);
void driver_types_release(const thneed_model *model, cl_program *programs);
