/* Timing contestants against the first, in interleaved rounds, on a machine that may be busy. */
#pragma once

#include "optimize/optimizer.h"

/* Does the contestant's work so many times over, and waits. */
typedef thneed_status contestant_runner(void *data, size_t contestant, size_t times);

/* In a child. Replies with a timing for each contestant. */
THNEED_CHECKED thneed_status run_race(struct arena *arena, contestant_runner *run, void *data, size_t count,
                                      double seconds, FILE *reply);
