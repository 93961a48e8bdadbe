/* Timing contestants against the first, in interleaved rounds, on a machine that may be busy. */
#pragma once

#include "base/arena.h"

struct timing {
    double seconds, ratio;
    bool is_faster, is_slower; /* than the first, beyond noise */
};

/* Does the contestant's work so many times over, and waits. */
typedef thneed_status contestant_runner(void *data, size_t contestant, size_t times);

/* Gives a timing for each, in about that many seconds. The arena must end the process when it is exhausted.
 */
THNEED_CHECKED thneed_status run_race(struct arena *arena, contestant_runner *run, void *data, size_t count,
                                      double limit, struct timing *timings);
