/* Proposals that wrap the original kernel. */
#pragma once

#include "optimize/search/search.h"

/* NULL unless a wrapper gives the launch's results for every input, on any driver. */
const struct kernel *wrappable_kernel(struct optimizer *optimizer, const struct version *version,
                                      size_t command);
/* With `relaxes`, the driver may also reorder and contract the arithmetic. */
struct proposal propose_wrapper(const struct request *request, bool relaxes);
