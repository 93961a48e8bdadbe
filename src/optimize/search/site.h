/* Running one place in the frame by itself. */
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

struct trial {
    const struct optimizer *optimizer;
    const thneed_model *model;
    const struct site *site;
    const struct launch *candidate;
};

/* Replies whether the candidate leaves the same bytes as the run. */
isolated_job compare_in_trial;
/* Replies with the timings of the site's best, or else its run, and of the candidate. */
isolated_job race_in_trial;
