/* Makes one launch of consecutive launches of a kernel, of which none touches what another writes. */
#pragma once

#include "optimize/core/optimizer.h"

pass_function merge_launches;
