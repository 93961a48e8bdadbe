/* Whether a growing journal has enough frames, and which of them the shim is to compare the app with. */
#pragma once

#include "distill/frames/frames.h"
#include "distill/live/live.h"

/* The steady stretch, as the last look saw it. */
struct stretch {
    size_t old_bytes; /* of the journal, whose frames do not count towards enough */
    size_t start;
    double steady_since, fed_since; /* 0 while it is not so */
    double restless_since;          /* when the app last had a stretch of enough frames */
    bool takes_any;                 /* since a model has been built of them already */
    bool is_worth_a_trial;          /* as frames whose sizes vary, which only a model can confirm */
    struct frame_window window;
};

/* Sets the stretch's window, and what the follower knows of it, once there is enough. It may edit the trace.
 */
void look_for_window(struct follower *follower, struct stretch *stretch, struct trace *trace);
