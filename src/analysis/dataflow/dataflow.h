/* Which bytes pass from which command to which, from footprints alone. */
#pragma once

#include "analysis/effects/effects.h"

/* Memory, cut wherever a footprint or a range begins or ends. All bytes of a cell fare alike, so an analysis
 * that is exact to the byte needs only an array with an entry for each cell. */

/* A footprint, in cells. One that is out of bounds reads all of its allocation, and may write all of it if
 * it writes. */
struct cell_access {
    size_t number; /* among all of the frame's accesses */
    size_t command, allocation;
    const struct footprint *footprint;
    span_set reads, writes, overwrites;
};
typedef LIST(struct cell_access) access_list;

struct cell {
    size_t size;
    enum role role;
};

struct cells {
    const struct analyzed_model *analyzed;
    struct cell *items;
    size_t count;
    struct span *of_allocation; /* the members of a rotation are cut alike */
    access_list *accesses;      /* for each command */
    size_t access_count;
};

/* Valid until the model's commands or footprints change. */
struct cells cells_cut(struct arena *arena, const struct analyzed_model *analyzed);

#define EACH_CELL(cell, set)                                                                                 \
    EACH (cell##_run, set)                                                                                   \
        for (size_t cell = cell##_run->start; cell < cell##_run->end; cell++)

/* On an array with a flag for each cell. */
void cells_mark(bool *flags, span_set set, bool value);
bool cells_any(const bool *flags, span_set set, bool value);

/* One way through the commands: an entry point in a phase, counted as commands count them. Any may follow any
 * other. */
struct path {
    size_t entry, phase;
};

/* Which bytes hold a value that may still be used, on any input, in a frame that repeats for ever.
 *
 * Only footprints count: roles are mere observations, except that the caller may save the state between any
 * two frames. A command that may write a byte, but need not, leaves its old value live. */
struct liveness {
    struct cells cells;
    LIST(struct path) paths;
    bool *is_needed;         /* for each command */
    bool *at_start, *at_end; /* for each cell. The end is before the rotations. */
};

/* Every command is needed but those with may_drop set, which may be NULL. Of those, these still are:
 * reads, launches with side effects, one command in each stage, and all that may write a live byte. */
struct liveness liveness_find(struct arena *arena, const struct analyzed_model *analyzed,
                              const bool *may_drop);

/* The most bytes of scratch that hold a value which will still be used, at any moment of a frame. */
size_t peak_live_bytes(struct arena *arena, const struct analyzed_model *analyzed);

static inline bool is_on_path(const struct command *command, struct path path)
{
    return command->entry == path.entry && (command->phase == 0 || command->phase == path.phase);
}

/* The separate values that memory holds in a frame. Accesses are to one value if, on some input, bytes can
 * pass from one to the other. So a value can move to other memory as a whole, and needs that only from its
 * first command to its last. */
struct stored_value {
    size_t allocation;
    LIST(const struct cell_access *) accesses; /* in the frame's order */
    /* It takes bytes from before the frame, leaves some for after it, or goes out of bounds. An allocation
     * has at most one such value. */
    bool is_resident;
};
typedef LIST(struct stored_value) value_list;

value_list values_find(struct arena *arena, const struct liveness *liveness);
