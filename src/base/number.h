/* Elements of tensors as numbers, and numbers as people write them. */
#pragma once

#include "thneed.h"

double element_value(thneed_type type, const void *elements, size_t index);

/* Digits, with an optional K, M or G (powers of 1024). False for anything else. */
bool parse_count(const char *text, size_t *count);

/* For qsort. */
int compare_doubles(const void *one, const void *other);

struct short_text {
    char text[32];
};

/* "784 bytes", "44.6 MB" */
struct short_text format_size(size_t bytes);

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}
