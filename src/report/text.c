#include "report/text.h"

#include <string.h>

/* 0 if no character starts here: overlong forms and surrogates are none. */
static size_t character_size(const uint8_t *bytes, size_t left)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    size_t size = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || size > left)
        return 0;
    uint32_t code = bytes[0] & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    return code >= least[size] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? size : 0;
}

const char *text_from_bytes(struct arena *arena, struct bytes bytes)
{
    char *text = arena_allocate(arena, bytes.size + 1, sizeof "\uFFFD" - 1), *end = text;
    for (size_t i = 0; i < bytes.size;) {
        size_t size = character_size(bytes.data + i, bytes.size - i);
        if (size)
            end = mempcpy(end, bytes.data + i, size);
        else
            end = stpcpy(end, bytes.data[i] ? "\uFFFD" : "\u2400");
        i += max_size(size, 1);
    }
    return text;
}
