/* A frame's nests as OpenCL C, for a CPU's driver to run. */
#pragma once

#include "compile/frame/tasks.h"

/* Of the function of a nest's routine. The kernel takes a buffer and an offset for each argument, and each of
 * its work-items is a part. NULL if OpenCL C lacks one of the operations. */
const char *print_kernel(LLVMValueRef function, const char *name, size_t argument_count);
/* The model with a launch for each task. Fails if a kernel cannot be written. */
THNEED_CHECKED thneed_status make_tiled_model(const struct frame *frame, thneed_model *model);
