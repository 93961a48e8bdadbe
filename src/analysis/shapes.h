/* Shapes, where the kernels' indexing shows them. The arena must end the process when it is exhausted. */
#pragma once

#include "analysis/launches/launches.h"

/* Gives ports that have a type, and no shape yet, theirs. Without the compiler, nothing is found. */
void give_ports_shapes(struct arena *arena, struct kernel_cache *kernels, thneed_model *model);
/* Of tensors and weights as well. */
THNEED_CHECKED thneed_status find_all_shapes(struct arena *arena, const thneed_model *model,
                                             found_shape_list *shapes);
