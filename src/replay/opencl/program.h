/* Building a model's programs. */
#pragma once

#include "replay/opencl/context.h"

/* From this driver's binary if the model has one, else from source. The context keeps the result. */
THNEED_CHECKED thneed_status context_get_program(struct context *context, const thneed_model *model,
                                                 size_t index, cl_program *program);
/* The caller releases the result. extra_options are added to each of the program's own. */
THNEED_CHECKED thneed_status program_build_units(struct context *context, const struct program *program,
                                                 const char *extra_options, cl_program *built);
