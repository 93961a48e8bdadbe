#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 64 * 1024 };

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    _Alignas(max_align_t) uint8_t data[];
};

static struct arena_block *add_block(struct arena *arena, size_t needed)
{
    size_t size = needed > BLOCK_SIZE / 4 ? needed : BLOCK_SIZE;
    struct arena_block *block = size < PTRDIFF_MAX / 2 ? calloc(1, sizeof *block + size) : NULL;
    if (!block) {
        if (arena->exhausted)
            arena->exhausted();
        return NULL;
    }
    block->size = size;
    /* A block that one request fills goes behind the first, which still has room. */
    struct arena_block **place = size == needed && arena->blocks ? &arena->blocks->next : &arena->blocks;
    block->next = *place;
    *place = block;
    return block;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t needed = round_up(multiply_sizes(count, size), _Alignof(max_align_t));
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < needed)
        block = add_block(arena, needed);
    if (!block)
        return NULL;
    block->used += needed;
    return block->data + block->used - needed;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, add_sizes(size, 1), 1);
    return copy && size ? memcpy(copy, data, size) : copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_allocate(arena, size, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

char *arena_hex(struct arena *arena, struct bytes bytes)
{
    char *text = arena_allocate(arena, add_sizes(bytes.size, 1), 2);
    for (size_t i = 0; text && i < bytes.size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes.data[i]);
    return text;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}

void *list_append(struct arena *arena, void *items_pointer, size_t *count, size_t *capacity, size_t size)
{
    uint8_t *items;
    memcpy(&items, items_pointer, sizeof items);
    if (*count >= *capacity) {
        uint8_t *grown = arena_allocate(arena, 2 * *count + 1, size);
        if (!grown)
            return NULL;
        if (*count)
            memcpy(grown, items, *count * size);
        items = grown;
        memcpy(items_pointer, &items, sizeof items);
        *capacity = 2 * *count + 1;
    }
    return memset(items + (*count)++ * size, 0, size);
}
