/* Each block in turn takes the lowest gap that it fits, the largest first. Then the order is corrected a
 * number of times: the block that last made a pool grow gets an earlier turn. */
#include "optimize/memory/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ATTEMPTS = 400 };
/* An attempt may compare each block with every other. Further ones are made within this many comparisons. */
static const size_t EFFORT = 100000000;

struct placement {
    struct span bytes, lifetime;
};

struct open_pool {
    struct pool pool;
    LIST(struct placement) placements; /* by offset */
};

struct attempt {
    struct arena arena;
    LIST(struct open_pool) pools;
    size_t total, last_to_grow;
};

/* NONE if the block cannot go there. */
static size_t lowest_gap(const struct open_pool *pool, const struct pooled_block *block)
{
    if (pool->pool.kind != block->kind)
        return NONE;
    size_t offset = 0;
    EACH (placement, pool->placements) {
        if (placement->bytes.start >= offset + block->size)
            break;
        if (placement->bytes.end <= offset || !spans_overlap(placement->lifetime, block->lifetime))
            continue;
        if (block->starts_pool)
            return NONE;
        offset = round_up(placement->bytes.end, POOL_ALIGNMENT);
    }
    return offset;
}

/* Neighbours in time that have the same bytes become one placement, which keeps long chains cheap. */
static void add_placement(struct arena *arena, struct open_pool *pool, struct placement placement)
{
    size_t place = pool->placements.count;
    while (place > 0 && pool->placements.items[place - 1].bytes.start > placement.bytes.start)
        place--;
    struct placement *before = place ? &pool->placements.items[place - 1] : NULL;
    if (before && before->bytes.start == placement.bytes.start && before->bytes.end == placement.bytes.end &&
        before->lifetime.end == placement.lifetime.start) {
        before->lifetime.end = placement.lifetime.end;
        return;
    }
    APPEND(arena, pool->placements);
    struct placement *slot = &pool->placements.items[place];
    memmove(slot + 1, slot, (pool->placements.count - 1 - place) * sizeof *slot);
    *slot = placement;
}

/* Gives by how much the pools have grown. */
static size_t place_block(struct attempt *attempt, struct pooled_block *block, size_t limit)
{
    size_t least_growth = block->size + POOL_ALIGNMENT;
    block->pool = attempt->pools.count;
    block->offset = 0;
    for (size_t i = 0; i < attempt->pools.count && least_growth > 0; i++) {
        const struct open_pool *pool = &attempt->pools.items[i];
        size_t offset = lowest_gap(pool, block), end = add_sizes(offset, block->size);
        size_t growth = max_size(end, pool->pool.size) - pool->pool.size;
        if (end <= limit && growth < least_growth) {
            least_growth = growth;
            block->pool = i;
            block->offset = offset;
        }
    }
    if (block->pool == attempt->pools.count)
        APPEND(&attempt->arena, attempt->pools)->pool.kind = block->kind;
    struct open_pool *pool = &attempt->pools.items[block->pool];
    struct span bytes = {block->offset, block->offset + block->size};
    add_placement(&attempt->arena, pool, (struct placement){bytes, block->lifetime});
    size_t old_size = pool->pool.size;
    pool->pool.size = max_size(old_size, bytes.end);
    return pool->pool.size - old_size;
}

static struct attempt place_in_order(const struct arena *arena, struct pooled_block **order, size_t count,
                                     size_t limit)
{
    struct attempt attempt = {.arena.exhausted = arena->exhausted};
    for (size_t i = 0; i < count; i++) {
        size_t growth = place_block(&attempt, order[i], limit);
        attempt.total += growth;
        attempt.last_to_grow = growth ? i : attempt.last_to_grow;
    }
    return attempt;
}

static int compare_blocks(const void *one, const void *other)
{
    const struct pooled_block *a = *(struct pooled_block *const *)one,
                              *b = *(struct pooled_block *const *)other;
    if (a->starts_pool != b->starts_pool)
        return a->starts_pool ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return a < b ? -1 : a > b;
}

/* How far varies with the attempt, or the same few orders would come round again and again. */
static void promote(struct pooled_block **order, size_t turn, size_t attempt)
{
    struct pooled_block *block = order[turn];
    size_t earlier = hash_number(0, attempt) % turn;
    memmove(order + earlier + 1, order + earlier, (turn - earlier) * sizeof *order);
    order[earlier] = block;
}

pool_list pack_blocks(struct arena *arena, struct pooled_block *blocks, size_t count, size_t limit)
{
    struct pooled_block **order = NEW(arena, struct pooled_block *, count),
                        *best = NEW(arena, struct pooled_block, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &blocks[i];
    qsort(order, count, sizeof *order, compare_blocks);
    pool_list pools = {0};
    size_t attempts = min_size(1 + EFFORT / (count * count + 1), MAX_ATTEMPTS), least_total = SIZE_MAX;
    for (size_t i = 0; i < attempts; i++) {
        struct attempt attempt = place_in_order(arena, order, count, limit);
        if (attempt.total < least_total) {
            least_total = attempt.total;
            memcpy(best, blocks, count * sizeof *best);
            pools.count = 0;
            EACH (pool, attempt.pools)
                *APPEND(arena, pools) = pool->pool;
        }
        arena_free(&attempt.arena);
        if (attempt.last_to_grow == 0)
            break;
        promote(order, attempt.last_to_grow, i);
    }
    memcpy(blocks, best, count * sizeof *best);
    return pools;
}
