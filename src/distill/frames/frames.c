#include "distill/frames/frames.h"

#include <string.h>

struct frames frames_at(const struct trace *trace, place_lists places, size_t length)
{
    struct frames frames = {trace, places.count, length, places.items,
                            .launches_before = NEW(trace->arena, size_t, length)};
    for (size_t position = 1; position < length; position++)
        frames.launches_before[position] =
            frames.launches_before[position - 1] +
            (frame_operation(&frames, 0, position - 1)->command.operation == OP_LAUNCH);
    return frames;
}

struct frames frames_recut(const struct frames *frames, struct recut recut)
{
    struct arena *arena = frames->trace->arena;
    size_t factor = max_size(recut.join, 1), length = frames->length;
    place_lists lists = {0};
    for (size_t first = recut.skip; first + factor <= frames->count; first += factor) {
        size_t *places = *APPEND(arena, lists) = NEW(arena, size_t, factor * length);
        for (size_t i = 0; i < factor; i++)
            memcpy(places + i * length, frames->places[first + i], length * sizeof *places);
    }
    struct frames result = frames_at(frames->trace, lists, factor * length);
    result.skipped = (frames->skipped + recut.skip) / factor;
    result.setup_end = frame_start(frames, recut.skip);
    result.was_warmed_up = frames->was_warmed_up || recut.warms_up;
    return result;
}

static size_t watched_before_end(const struct frames *frames, size_t frame)
{
    return frame_operation(frames, frame, frames->length - 1)->watched_before;
}

size_t frame_number(const struct frames *frames, size_t frame)
{
    size_t watched = watched_before_end(frames, frame) - frame_operation(frames, 0, 0)->watched_before;
    return frames->skipped + frame + watched / frames->length;
}

bool has_stand_ins(const struct frames *frames, size_t frame)
{
    /* An app that uploads ahead has the frames after a gap take what it uploaded before that. */
    enum { MOST_FRAMES_AHEAD = 2 };
    bool any = watched_before_end(frames, frame) !=
               frame_operation(frames, frame - min_size(frame, MOST_FRAMES_AHEAD), 0)->watched_before;
    for (size_t position = 0; position < frames->length; position++) {
        const struct event *operation = frame_operation(frames, frame, position);
        EACH (write, operation->before)
            any |= (*write)->is_stand_in;
        EACH (read, operation->after)
            any |= (*read)->is_stand_in;
    }
    return any;
}

size_t count_unbroken_frames(const struct frames *frames)
{
    size_t count = 0;
    while (count < frames->count && !has_stand_ins(frames, count) &&
           watched_before_end(frames, count) == frame_operation(frames, 0, 0)->watched_before)
        count++;
    return count;
}

struct description describe_position(const struct frames *frames, size_t position)
{
    struct description description;
    size_t number = frames->launches_before[position];
    const struct event *operation = frame_operation(frames, 0, position);
    if (operation->command.operation == OP_LAUNCH)
        snprintf(description.text, sizeof description.text, "launch %zu (%s)", number,
                 operation->command.launch.kernel);
    else
        snprintf(description.text, sizeof description.text, "the %s after %zu launches",
                 operation->command.operation == OP_COPY ? "copy" : "fill", number);
    return description;
}
