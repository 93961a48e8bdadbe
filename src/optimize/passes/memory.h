/* Plans memory. A web that lives within a frame moves to a pool, where it shares bytes with webs of other
 * times. What remains of each allocation is trimmed to the bytes in use. No value passes between webs, so no
 * command can tell. */
#pragma once

#include "optimize/core/optimizer.h"

pass_function plan_memory;
