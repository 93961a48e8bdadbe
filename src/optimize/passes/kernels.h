/* NAME.cl takes the place of the source of the launches of the kernel NAME. */
#pragma once

#include "optimize/core/optimizer.h"

pass_function try_user_kernels;
