/* Finding a formula from the values that it had. One is taken only if the values leave no other choice. */
#pragma once

#include "graph/variation.h"

struct sample {
    int64_t x;
    struct bytes value;
};
typedef LIST(struct sample) sample_list;

struct point {
    int64_t x, y;
};

struct fitting {
    sample_list samples;
    struct point *room; /* for as many */
    size_t group;       /* the work-group size, for a launch's size */
    thneed_type type;
    bool is_size;    /* so it may be rounded up to whole work-groups, and 0 and one other value tell enough */
    bool x_counts;   /* so the values may come round, or differ at 0 only */
    bool must_equal; /* the value is x itself */
};

/* Fills in all but the formula's source. */
bool fit_formula(const struct fitting *fitting, struct formula *formula);
