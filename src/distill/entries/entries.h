/* An app may have several kinds of work: two nets at different rates, a reset, a first frame of its own. Each
 * is an entry point, and a frame is the entry points that run on one datum. */
#pragma once

#include "distill/frames/frames.h"

/* The ways to look for them. */
struct entry_search {
    enum crossing reads;
    bool by_objects; /* the same commands on other lasting objects are another entry point */
    enum {
        FIRST_AS_OTHERS,
        FIRST_BEFORE, /* frames of another kind come before those that go on */
        FIRST_ITSELF, /* what the first frame does more than the others is no set-up */
    } first;
    bool by_marks; /* each frame that the app has marked is a run */
};

/* The least explicit kind of read-back that frames end with. */
enum crossing choose_reads(const struct trace *trace, const struct period *period);
/* False unless there are several. It may state what a first frame's uploads are. */
bool find_entries(const struct trace *trace, struct entry_search search, struct frames *frames);
/* Whether the period is several frames, each of which takes new data. */
bool folds_frames(const struct trace *trace, const struct period *period);
/* Whether the app has marked frames of several kinds. */
bool marks_tell_frames_apart(const struct trace *trace, const struct period *period);
