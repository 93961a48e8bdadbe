/* A place in the frame, and the memory that its launches find. */
#pragma once

#include "optimize/search/search.h"

enum { SNAPSHOT_COUNT = 2 };

struct site {
    run_list runs; /* the first stands for all in trials */
    double seconds;
    index_list allocations; /* that the first run names, and that are not constant */
    /* From just before that run, in a recorded and a perturbed frame: a frame's number, and those
     * allocations. */
    size_t frames[SNAPSHOT_COUNT];
    struct bytes *snapshots[SNAPSHOT_COUNT];

    /* Where only runs vouch for the rounding: how often to compare them again with other floats, and where.
     */
    size_t random_rounds;
    bool *holds_floats;

    size_t best_variant; /* NONE while the original is */
    bool was_retry;
    struct proposal best;
    struct arena best_arena;
    LIST(uint64_t) tried;
};
typedef LIST(struct site) site_list;

/* Leaves out the last sites if their snapshots would take too much memory. */
THNEED_CHECKED thneed_status take_snapshots(struct optimizer *optimizer, const struct version *version,
                                            const bool *is_constant, struct arena *arena, site_list *sites);

/* Adds the item if it is not there. */
size_t place_in(index_list *list, struct arena *arena, size_t item);
