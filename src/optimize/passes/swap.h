/* The user's own kernels. */
#pragma once

#include "optimize/optimizer.h"

/* Fails if the folder cannot be read, has no kernel, or has one that the model does not launch. */
THNEED_CHECKED thneed_status read_kernel_folder(struct optimizer *optimizer, const thneed_model *model);
