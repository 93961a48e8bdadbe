/* The element types of what launches are given. */
#pragma once

#include "analysis/tensors.h"

/* From what the model states, an image's format or the kernel, which may be NULL. One for each argument. */
thneed_type *find_argument_types(struct arena *arena, const thneed_model *model, const struct launch *launch,
                                 const struct kernel *kernel);
/* Asks the driver for those that are still unknown. */
THNEED_CHECKED thneed_status ask_driver_for_types(struct arena *arena, struct analysis *analysis,
                                                  const char *device, double timeout);
/* Gives the type of each output to the tensors that it is read from. */
void spread_output_types(struct arena *arena, struct analysis *analysis);
