/* Proposals whose kernels are written again from their values. */
#pragma once

#include "kernel/emit_cl/regenerate.h"
#include "optimize/search/search.h"

/* NULL unless the launch's work-items can be dealt out anew, and its kernel written again. */
const struct kernel *rewritable_kernel(struct optimizer *optimizer, const struct version *version,
                                       size_t command);
