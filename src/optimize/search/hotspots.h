/* Sequences of launches that differ only in the memory that they are given, so that one trial serves all. */
#pragma once

#include "optimize/search/proposal.h"
#include "trial/child.h"

enum { SNAPSHOT_COUNT = 2 };

struct hotspot {
    sequence_list sequences; /* the first stands for all in trials */
    double seconds;
    index_list allocations; /* that the first sequence names, and that are not constant */
    /* From just before that sequence, in a recorded and a perturbed frame: a frame's number, and those
     * allocations. */
    size_t frames[SNAPSHOT_COUNT];
    struct bytes *snapshots[SNAPSHOT_COUNT];

    /* Where only tests vouch for the rounding: how often to compare again with other floats, and where. */
    size_t random_rounds;
    bool *holds_floats;

    size_t best_variant; /* NONE while the original is */
    bool was_retry;
    struct proposal best;
    struct arena best_arena;
    LIST(uint64_t) tried;
};
typedef LIST(struct hotspot) hotspot_list;

/* Both put the most expensive first. */
hotspot_list find_hotspots(struct arena *arena, const struct analyzed_model *analyzed,
                           sequence_list sequences);
void sort_hotspots(hotspot_list hotspots);

/* Leaves out the last hotspots if their snapshots would take too much memory. */
THNEED_CHECKED thneed_status take_snapshots(const struct optimizer *optimizer,
                                            const struct analyzed_model *analyzed, const bool *is_constant,
                                            struct arena *arena, hotspot_list *hotspots);

/* Adds the item if it is not there. */
size_t place_in(index_list *list, struct arena *arena, size_t item);

/* Running a candidate beside its hotspot's launches, apart from the rest of the frame. */
struct trial {
    const struct optimizer *optimizer;
    const thneed_model *model;
    const struct hotspot *hotspot;
    const struct launch *candidate;
};

/* The child replies whether the candidate leaves the same bytes as the hotspot's sequence. */
struct child trial_start_comparison(const struct trial *trial);
/* Against the hotspot's best, or else its sequence. */
THNEED_CHECKED thneed_status trial_race(struct arena *arena, const struct trial *trial,
                                        struct race_result *result);
