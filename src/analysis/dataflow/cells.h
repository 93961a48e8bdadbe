/* Memory, cut wherever a footprint or a range begins or ends. All bytes of a cell fare alike, so an analysis
 * that is exact to the byte needs only an array with an entry for each cell. */
#pragma once

#include "analysis/effects/analyzed_model.h"

/* A footprint, in cells. One that is out of bounds reads all of its allocation, and may write all of it if
 * it writes. */
struct touch {
    size_t number; /* among all of the frame's touches */
    size_t command, allocation;
    const struct footprint *footprint;
    span_set reads, writes, overwrites;
};
typedef LIST(struct touch) touch_list;

struct cell {
    size_t size;
    enum role role;
};

struct cells {
    const struct analyzed_model *analyzed;
    struct cell *items;
    size_t count;
    struct span *of_allocation; /* the members of a rotation are cut alike */
    touch_list *touches;        /* for each command */
    size_t touch_count;
};

/* Valid until the model's commands or footprints change. */
struct cells cells_cut(struct arena *arena, const struct analyzed_model *analyzed);

#define EACH_CELL(cell, set)                                                                                 \
    EACH (cell##_run, set)                                                                                   \
        for (size_t cell = cell##_run->start; cell < cell##_run->end; cell++)

/* On an array with a flag for each cell. */
void cells_mark(bool *flags, span_set set, bool value);
bool cells_any(const bool *flags, span_set set, bool value);
