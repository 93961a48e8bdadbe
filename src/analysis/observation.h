/* What a launch writes, found by watching it, for kernels that cannot be traced. */
#pragma once

#include "analysis/tensors.h"

/* Narrows the footprints of the launches that are not traced. */
THNEED_CHECKED thneed_status observe_launches(struct arena *arena, struct analysis *analysis,
                                              const char *device, double timeout);
