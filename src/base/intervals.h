/* Spans that may overlap, each with a number, in which those that meet a span are found without a look at the
 * others. One buffer can hold a view for each of 100,000 launches. */
#pragma once

#include "base/arena.h"

struct interval {
    struct span span;
    size_t number;
};
typedef LIST(struct interval) interval_list;

struct intervals {
    struct interval_node *root, *spare;
};

/* No two may have the same start and number. The arena must end the process when it is exhausted. */
void intervals_add(struct arena *arena, struct intervals *set, struct interval interval);
void intervals_remove(struct intervals *set, struct interval interval);
/* Replaces what the list holds with those that overlap the span, in the order of their starts. */
void intervals_find(struct arena *arena, const struct intervals *set, struct span span, interval_list *found);
/* The highest number among those that overlap the span, or NONE. */
size_t intervals_highest(const struct intervals *set, struct span span);
