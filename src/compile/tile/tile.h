/* Runs a tile of work-items in step: some in the lanes of vectors, and several copies of that side by side.
 * No operation changes, nor its place in a work-item's order, so neither does any result. */
#pragma once

#include "compile/item/item.h"

enum { MAX_LANES = 16, TILED_AXES = 2 };

struct processor {
    size_t lanes, registers; /* floats in a vector, and vectors */
    bool has_masks;
};

struct tile {
    struct part {
        size_t axis, count; /* a count of 1 leaves it unused */
    } lanes[TILED_AXES], copies[TILED_AXES];
};

static inline size_t lanes_used(const struct tile *tile)
{
    return tile->lanes[0].count * tile->lanes[1].count;
}

/* The work-items of a tile along an axis. */
size_t tile_step(const struct tile *tile, size_t axis);

struct tiled {
    struct tile tile;
    LLVMValueRef function; /* with an item's parameters, and the indexes of the tile's first work-item */
    size_t frame_size;     /* for its private arrays, and what it keeps across barriers */
    double cycles;         /* an estimate, for one tile */
};

/* Takes the item's function away. */
struct tiled tile_item(const struct item *item, const struct processor *processor);
