/* Element types of inputs and outputs: from an image's format, or from the kernel parameter next to the
 * transfer. */
#pragma once

#include "distill/ports/candidates.h"

struct context;

struct port_types {
    thneed_type *inputs, *outputs; /* for each candidate */
};

struct port_types find_types(struct arena *arena, struct context *context,
                             const struct candidates *candidates);
