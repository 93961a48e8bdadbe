/* The parts of the passes on memory. */
#pragma once

#include "analysis/effects/effects.h"
#include "trial/devices.h"

/* What the model tells the runtime about using the caller's objects in place of its own memory.
 * Marks the transfers that are proven direct.
 *
 * The runtime also stands in for an allocation that merely seems to be a port's alone (see its bypasses),
 * and a pass that trims it or takes other uses away can make it seem so. This rules that out where a
 * footprint shows that the input may be written, or that the output may keep bytes of an earlier frame. */
void update_bindings(struct arena *arena, struct analyzed_model *analyzed);

/* Places blocks in pools, so that those which are needed at the same time do not overlap. */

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

/* Marks what no command can write as read-only weights, which a model's sessions share as one object. */
void mark_read_only(struct arena *arena, struct analyzed_model *analyzed);

/* Runs a frame's constant commands once, and keeps what views held at chosen moments. */
struct snapshot {
    size_t source; /* a view of the original model */
    size_t moment; /* before this command, or after the last */
    size_t size;   /* all of an image's pixels, or a buffer's first bytes */
    struct bytes bytes;
};

/* The snapshots must be in the order of their moments. */
THNEED_CHECKED thneed_status snapshots_take(struct arena *arena, const struct testbed *testbed,
                                            const thneed_model *model, const bool *is_constant,
                                            struct snapshot *const *snapshots, size_t count);
