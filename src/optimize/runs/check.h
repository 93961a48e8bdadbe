/* Whether a model gives the original's results. */
#pragma once

#include "optimize/optimizer.h"
#include "trial/feed.h"

struct reference {
    enum perturbation perturbation;
    size_t frame_count;
    struct bytes results; /* for each frame: its outputs, and a digest of the state after it */
};

/* Runs the original, on frames that are as unlike the recorded ones as it can take. */
THNEED_CHECKED thneed_status take_reference(struct optimizer *optimizer, const thneed_model *model);
/* Fails with the first difference. */
THNEED_CHECKED thneed_status check_results(struct optimizer *optimizer, const thneed_model *model);
