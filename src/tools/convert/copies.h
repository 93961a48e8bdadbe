/* Copies and fills as launches of kernels/transfers.cl. */
#pragma once

#include "tools/convert/lowering.h"

THNEED_CHECKED thneed_status add_copy(struct lowering *lowering, struct region to, struct region from);
THNEED_CHECKED thneed_status add_fill(struct lowering *lowering, struct region to, struct bytes pattern);
