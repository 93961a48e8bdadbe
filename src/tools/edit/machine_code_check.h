/* Whether machine code computes what the app did. The arena must not give NULL. */
#pragma once

#include "trial/feed.h"

/* The recorded frames' outputs, and where the app's driver is at hand, its outputs for further frames. */
struct expectation {
    bytes_list outputs; /* frame by frame */
    size_t frame_count;
    enum perturbation perturbation;
};

THNEED_CHECKED thneed_status expect_outputs(struct arena *arena, const thneed_model *model,
                                            const char *device, struct expectation *expected);

struct deviation {
    double tolerance;  /* a round one that covers it: 0 for the same bytes, and infinite if there is none */
    const char *first; /* where */
};

/* Runs the model's machine code. */
THNEED_CHECKED thneed_status measure_deviation(struct arena *arena, const thneed_model *model,
                                               const struct expectation *expected,
                                               struct deviation *deviation);
/* What in the sources lets drivers round differently, as a list for a message. */
const char *name_freedoms(struct arena *arena, const thneed_model *model);
