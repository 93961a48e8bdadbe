/* Times a candidate against a baseline in interleaved rounds, in a child, on a machine that may be busy. */
#pragma once

#include "replay/opencl/context.h"

enum contestant { BASELINE, CANDIDATE, CONTESTANT_COUNT };

struct race {
    /* In the child: sets up both contestants, and gives what `run` needs. */
    thneed_status (*prepare)(struct context *context, const void *data, void **prepared);
    /* Does the contestant's work so many times over, and waits. */
    thneed_status (*run)(void *prepared, enum contestant contestant, size_t times);
    const void *data;
    double seconds; /* about how long to go on while the result is close */
};

struct race_result {
    double seconds[CONTESTANT_COUNT];
    double ratio;              /* of the candidate's time to the baseline's */
    bool is_faster, is_slower; /* the candidate, beyond noise */
};

/* device and timeout are as for child_start. */
THNEED_CHECKED thneed_status race_run(struct arena *arena, const char *device, double timeout,
                                      const struct race *race, struct race_result *result);
