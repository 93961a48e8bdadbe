/* Places blocks in pools, so that those which are needed at the same time do not overlap. */
#pragma once

#include "base/arena.h"

/* Drivers want a sub-buffer to start at a multiple of 128 bytes, and some at one of this. */
enum { POOL_ALIGNMENT = 512 };

struct pooled_block {
    size_t size;
    struct span lifetime;
    uint64_t kind;    /* only blocks of one kind share a pool */
    bool starts_pool; /* its offset must be 0 */

    size_t pool, offset; /* the result */
};

struct pool {
    size_t size;
    uint64_t kind;
};
typedef LIST(struct pool) pool_list;

/* No pool grows beyond the limit, which every block must fit. */
pool_list pack_blocks(struct arena *arena, struct pooled_block *blocks, size_t count, size_t limit);
