/* Proposals that wrap the original kernel. */
#pragma once

#include "optimize/search/proposal.h"

/* With `relaxes`, the driver may also reorder and contract the arithmetic. */
struct proposal propose_wrapper(const struct request *request, bool relaxes);
