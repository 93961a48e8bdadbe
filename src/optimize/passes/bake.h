/* Gives a launch a kernel of its own, with its scalars and sizes as constants, its buffers marked as not
 * aliasing, and without the work-items that write nothing. */
#pragma once

#include "optimize/core/optimizer.h"

pass_function bake_scalars;
