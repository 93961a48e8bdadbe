/* The app's frames, lined up. Each holds the same operations, and an operation's position counts within its
 * frame. */
#pragma once

#include "distill/trace/operands.h"
#include "distill/trace/trace.h"

struct frames {
    const struct trace *trace;
    size_t count, length;
    size_t **places; /* for each frame and position. Early frames may have other operations between. */
    size_t *launches_before; /* each position */
    size_t skipped;          /* the app's frames before these, which count as set-up */
    size_t setup_end;        /* where the operations begin that can belong to the first of these */
};

typedef LIST(size_t *) place_lists;
struct frames frames_at(const struct trace *trace, place_lists places, size_t length);

/* What a step gives that finds the frames wrongly cut. All zero if they are right. */
struct recut {
    size_t skip; /* so many at the start are set-up */
    size_t join; /* of the rest, each run of so many is one frame */
};

static inline bool recut_is_needed(struct recut recut)
{
    return recut.skip || recut.join;
}

struct frames frames_recut(const struct frames *frames, struct recut recut);

static inline const struct event *frame_operation(const struct frames *frames, size_t frame, size_t position)
{
    return operation_at(frames->trace, frames->places[frame][position]);
}

/* As the last frame has it. */
static inline const struct command *sample_operation(const struct frames *frames, size_t position)
{
    return &frame_operation(frames, frames->count - 1, position)->command;
}

/* The operand must be a view. */
static inline const struct view *view_in_frame(const struct frames *frames, size_t frame, size_t position,
                                               size_t operand)
{
    return trace_view(frames->trace,
                      operand_view(&frame_operation(frames, frame, position)->command, operand));
}

/* The place after the previous frame's last operation. */
static inline size_t frame_start(const struct frames *frames, size_t frame)
{
    return frame ? frames->places[frame - 1][frames->length - 1] + 1 : frames->setup_end;
}

/* "launch 3 (conv3x3)" */
struct description describe_position(const struct frames *frames, size_t position);
