/* The app's frames, lined up: for each, which operation of the trace plays each part. */
#pragma once

#include "distill/period.h"

struct frames {
    size_t length; /* operations in a frame */
    LIST(size_t *)
    places;           /* for each frame, their places in the trace. Early frames may have others between. */
    size_t skipped;   /* the app's frames before these, which count as set-up */
    size_t setup_end; /* where the operations begin that can belong to the first of these */
};

THNEED_CHECKED thneed_status find_frames(const struct trace *trace, const struct period *period,
                                         struct frames *frames);
struct frames frames_skip(struct frames frames, size_t count);
/* Takes each run of this many frames as one. */
struct frames frames_join(struct arena *arena, struct frames frames, size_t factor);

static inline struct event *frame_operation(const struct trace *trace, const struct frames *frames,
                                            size_t frame, size_t part)
{
    return trace->operations.items[frames->places.items[frame][part]];
}

/* The place after the previous frame's last operation. */
static inline size_t frame_start(const struct frames *frames, size_t frame)
{
    return frame ? frames->places.items[frame - 1][frames->length - 1] + 1 : frames->setup_end;
}

/* Whether an upload of a one-frame app is taken for an input. */
bool is_guessed_input(const struct event *upload);
