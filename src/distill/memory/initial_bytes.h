/* What the set-up leaves in each allocation, without a copy of what the journal has as it is. */
#pragma once

#include "distill/memory/layout.h"

struct context;

struct initial_bytes {
    const uint8_t *data;
    bool is_borrowed; /* from the journal, so they cannot be changed */
};

/* Gives one for each allocation. Memory that nothing wrote holds the byte undefined. */
THNEED_CHECKED thneed_status find_initial_bytes(struct arena *arena, struct context *context,
                                                const struct layout *layout, uint8_t undefined,
                                                struct initial_bytes **initial);
