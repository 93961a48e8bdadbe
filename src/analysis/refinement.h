/* What the tools need beyond footprints. */
#pragma once

#include "analysis/tensors.h"

/* The element types of what launches are given. */

/* From what the model states, an image's format or the kernel, which may be NULL. One for each argument. */
thneed_type *find_argument_types(struct arena *arena, const thneed_model *model, const struct launch *launch,
                                 const struct kernel *kernel);
/* Asks the driver for those that are still unknown. */
THNEED_CHECKED thneed_status ask_driver_for_types(struct arena *arena, struct analysis *analysis,
                                                  const char *device, double timeout);
/* Gives the type of each output to the tensors that it is read from. */
void spread_output_types(struct arena *arena, struct analysis *analysis);

/* What a launch writes, found by watching it, for kernels that cannot be traced.
 * Narrows the footprints of the launches that are not traced. */
THNEED_CHECKED thneed_status observe_launches(struct arena *arena, struct analysis *analysis,
                                              const char *device, double timeout);
