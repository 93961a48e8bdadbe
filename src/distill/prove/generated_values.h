#pragma once

#include "distill/ports/ports.h"

/* Random bytes for an input, within the range that the app's had. The number seeds them. */
struct bytes generate_value(struct arena *arena, const struct candidate *input, thneed_type type,
                            uint64_t number);
