/* How a frame uses its memory and its inputs. */
#pragma once

#include "distill/ports/assemble.h"

/* Bytes whose value before a frame may not matter. */
struct memory_part {
    size_t allocation;
    struct span span;
    bool only_changed; /* without the bytes that no frame changed */
    bool is_scratch;
};
typedef LIST(struct memory_part) memory_part_list;

struct usage {
    /* For each allocation */
    uint8_t **changed; /* a flag for each byte that a frame changed; NULL if none did */
    uint8_t **intact;  /* likewise, for bytes where poison was found intact after a frame */
    bool *is_scratch;  /* as a whole */

    memory_part_list parts;     /* what changes in the other allocations, unless they rotate */
    enum input_effect *effects; /* for each input candidate */
};
