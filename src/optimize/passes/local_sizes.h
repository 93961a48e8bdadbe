/* Tries other local sizes where the work-items are independent, so that no grouping can change a result. */
#pragma once

#include "optimize/core/optimizer.h"

pass_function search_local_sizes;
