/* The app's own memory, as transfers lay it out. */
#pragma once

#include "graph/geometry.h"

/* A box of bytes, counted from an address. */
struct host_memory {
    const uint8_t *base;
    struct box box;
};

struct host_memory host_linear(const void *pointer, size_t size);
/* The pitches are as the app gave or got them, and may be 0. */
struct host_memory host_image(const void *pointer, const struct image_layout *image, const size_t extent[3],
                              size_t row_pitch, size_t slice_pitch);
bool host_overlaps(const struct host_memory *a, const struct host_memory *b);
bool host_covers(const struct host_memory *outer, const struct host_memory *inner);
/* Puts the bytes in the journal, tightly packed, and gives their blob. Needs the recorder's lock. */
uint64_t host_snapshot(const struct host_memory *memory);
