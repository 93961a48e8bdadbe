/* Reading and writing source text. */
#pragma once

#include "base/arena.h"

#include <string.h>

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* `words` has a space before and after each. */
static inline bool is_among(const char *word, const char *words)
{
    for (const char *at = words; *word && (at = strstr(at + 1, word)) != NULL;)
        if (at[-1] == ' ' && at[strlen(word)] == ' ')
            return true;
    return false;
}

/* Text that grows, and ends up in an arena. */
struct text {
    FILE *out;
    char *data;
    size_t size;
};
void text_open(struct arena *arena, struct text *text);
const char *text_close(struct arena *arena, struct text *text);
