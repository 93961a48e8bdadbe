#include "base/text.h"

#include "base/error.h"

#include <string.h>

const char *text_from_bytes(struct arena *arena, struct bytes bytes)
{
    char *text = arena_allocate(arena, bytes.size + 1, sizeof "\uFFFD" - 1), *end = text;
    const char *terminated = arena_copy(arena, bytes.data, bytes.size);
    for (size_t i = 0; i < bytes.size;) {
        size_t size = utf8_character_size(terminated + i);
        if (size)
            end = mempcpy(end, bytes.data + i, size);
        else
            end = stpcpy(end, bytes.data[i] ? "\uFFFD" : "\u2400");
        i += max_size(size, 1);
    }
    return text;
}
