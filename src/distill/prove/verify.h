/* Replays the recorded frames against the app's outputs. */
#pragma once

#include "distill/ports/assemble.h"

struct context;

struct verification {
    /* With replay's values wherever the app read bytes that nothing had written */
    struct candidates candidates;
    bool *is_erratic;   /* for each output, whether it differs from run to run */
    bool *is_passed_on; /* likewise, whether its preview was always the same */
    bool is_deterministic;
    double frame_seconds;
    struct mismatch {
        size_t frame, output; /* frame is NONE if there is none */
    } mismatch;
};

/* An assembled model, and a session of it or of its file. */
struct subject {
    const struct assembly *assembly;
    thneed_session *session;
    struct context *setup_context; /* in which to run the app's set-up again */
};

/* Differences that undefined memory or non-deterministic kernels explain are warned of, and no mismatch. What
 * an earlier verification, which may be NULL, has explained stays so. */
THNEED_CHECKED thneed_status verify_frames(struct arena *arena, struct subject subject,
                                           const struct verification *earlier, struct notes *notes,
                                           struct verification *verification);
/* Gives the failure that tells the user of the mismatch. */
THNEED_CHECKED thneed_status fail_mismatch(const struct verification *verification);
/* If the app ran one frame, and again on other data, fails unless that run's outputs come out too. */
THNEED_CHECKED thneed_status verify_second_run(struct arena *arena, struct subject subject,
                                               const struct verification *verification);
