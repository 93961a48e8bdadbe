/* Running a candidate beside its hotspot's launches, apart from the rest of the frame. */
#pragma once

#include "optimize/search/hotspot.h"
#include "trial/child.h"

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
