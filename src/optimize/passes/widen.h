/* Lets one work-item do the work of several that take the same branches. What they share is then computed and
 * loaded once, their sums no longer wait for each other, and each keeps its own order of operations. */
#pragma once

#include "optimize/core/optimizer.h"

pass_function widen_launches;
