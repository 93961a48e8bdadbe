/* Makes one kernel of consecutive launches in which each work-item meets only its own earlier results. */
#pragma once

#include "optimize/core/optimizer.h"

pass_function fuse_launches;
