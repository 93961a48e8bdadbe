/* Which bytes hold a value that may still be used, on any input, in a frame that repeats for ever.
 *
 * Only footprints count: roles are mere observations, except that the caller may save the state between any
 * two frames. A command that may write a byte, but need not, leaves its old value live. */
#pragma once

#include "analysis/dataflow/cells.h"

struct liveness {
    struct cells cells;
    /* One for each different frame, counted as commands count them. Any may follow any other. */
    index_list phases;
    bool *is_needed;         /* for each command */
    bool *at_start, *at_end; /* for each cell. The end is before the rotations. */
};

/* Every command is needed but those with may_drop set, which may be NULL. Of those, these still are:
 * reads, launches with side effects, one command in each stage, and all that may write a live byte. */
struct liveness liveness_find(struct arena *arena, const struct analyzed_model *analyzed,
                              const bool *may_drop);

/* The most bytes of scratch that hold a value which will still be used, at any moment of a frame. */
size_t peak_live_bytes(struct arena *arena, const struct analyzed_model *analyzed);

static inline bool runs_in_phase(const struct command *command, size_t phase)
{
    return command->phase == 0 || command->phase == phase;
}
