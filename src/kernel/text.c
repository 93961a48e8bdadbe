#include "kernel/text.h"

#include <stdlib.h>

void text_open(struct arena *arena, struct text *text)
{
    text->out = open_memstream(&text->data, &text->size);
    if (!text->out)
        arena->exhausted();
}

const char *text_close(struct arena *arena, struct text *text)
{
    bool failed = ferror(text->out);
    if (fclose(text->out) != 0 || failed)
        arena->exhausted();
    const char *copy = arena_copy(arena, text->data, text->size);
    free(text->data);
    return copy;
}
