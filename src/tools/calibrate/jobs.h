/* Runs a data set's records on several sessions at once, each in a thread of its own. */
#pragma once

#include "replay/core/session.h"
#include "tools/calibrate/ranges.h"

/* Its functions are called from any job's thread, but one at a time. */
struct record_source {
    void *data;
    /* Records are asked for in order. */
    thneed_status (*read)(void *data, size_t record, bool *ended);
    void (*show_progress)(void *data, size_t done);
    const uint8_t *const *inputs; /* where read leaves each input's bytes; NULL for those that it lacks */
};

enum record_start {
    START_AT_OWN_FRAME,   /* record N runs as frame N, which a model with state can do only in one job */
    START_AT_FIRST_FRAME, /* for a model without state, which has nothing else to reset */
    START_WITH_RESET
};

typedef LIST(thneed_session *) session_list;

/* Adds every record to the ranges. A failure is that of the first record that fails, whichever job met one
 * first. The arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status jobs_run(struct arena *arena, session_list sessions, enum record_start start,
                                      const struct record_source *source, struct ranges *ranges);
