/* The original's results, which every changed model must give. */
#pragma once

#include "analysis/launches/reporter.h"
#include "trial/feed.h"
#include "trial/testbed.h"

struct reference {
    const struct testbed *testbed;
    double tolerance;

    enum perturbation perturbation;
    size_t frame_count;
    struct bytes results; /* for each frame: its outputs, and a digest of the state after it */
};

/* The reference comes with its testbed and tolerance. Runs the original, on frames that are as unlike the
 * recorded ones as it can take, and on as many as the optimizer's budget allows. */
THNEED_CHECKED thneed_status reference_take(struct arena *arena, const struct reporter *reporter,
                                            const thneed_model *model, double budget,
                                            struct reference *reference);
/* Fails with the first difference. The arena only lends its way of ending when memory runs out. */
THNEED_CHECKED thneed_status reference_check(const struct arena *arena, const struct reference *reference,
                                             const thneed_model *model);
