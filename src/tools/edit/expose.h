/* Making outputs of tensors. The model's arena must end the process when it is exhausted. */
#pragma once

#include "tools/tensors/lookup.h"

struct exposure {
    const char *name; /* NULL for one made from the place */
    struct launch_place place;
    bool holds_more; /* found: the output also has bytes that the launch need not write */
};

/* Adds them after the other outputs. The recorded frames get no values for them, and the analysis no longer
 * fits the model. */
THNEED_CHECKED thneed_status expose_tensors(thneed_model *model, const struct analysis *analysis,
                                            struct exposure *exposures, size_t count);
