/* Guesses a statement from the expressions of a few elements. */
#pragma once

#include "compile/lift/roll.h"

/* Elements in the order of their places: some that the launch writes, or the parts of another source's. */
struct source {
    size_t memory, count;
    const uint32_t *places;     /* NULL for parts, which are counted from 0 */
    const struct source *whole; /* for parts */
    size_t parts_of_each;
    const uint32_t *shapes; /* for each element */
};

static inline size_t source_place(const struct source *source, size_t element)
{
    return source->places ? source->places[element] : element;
}

/* The first element of those that are made of the most others, or NONE if there are too many kinds. */
size_t find_fullest(const struct source *source);

struct guess {
    LIST(struct statement) statements; /* those of parts come before their users */
    LIST(struct names) memories;       /* the areas, and then those of parts */
};

/* Adds a statement whose points are the source's elements, in their order. */
bool guess_statement(const struct source *source, struct guess *guess);
