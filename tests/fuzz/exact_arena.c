/* An arena with a block for each request, since ASan sees no overflow from one request into the next. */
#include "base/arena.h"

#include <stdlib.h>

struct arena_block {
    struct arena_block *next;
    _Alignas(max_align_t) uint8_t data[];
};

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    struct arena_block *block = calloc(1, add_sizes(sizeof *block, multiply_sizes(count, size)));
    if (!block)
        abort();
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
