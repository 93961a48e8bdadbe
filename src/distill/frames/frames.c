#include "distill/frames/frames.h"

#include <string.h>

struct frames frames_at(const struct trace *trace, place_lists places, size_t length)
{
    struct frames frames = {trace, places.count, length, places.items,
                            .launches_before = NEW(trace->arena, size_t, length)};
    for (size_t position = 1; position < length; position++)
        frames.launches_before[position] = frames.launches_before[position - 1] +
                                           (sample_operation(&frames, position - 1)->operation == OP_LAUNCH);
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

struct span frame_places(const struct frames *frames, size_t frame)
{
    const size_t *places = frames->places[frame];
    if (!frames->timeline)
        return (struct span){places[0], places[frames->length - 1] + 1};
    struct span all = {NONE, 0};
    EACH (entry, frames->timeline->entries)
        if (places[entry->first_position] != NONE)
            all = span_hull(all, (struct span){places[entry->first_position],
                                               places[entry->first_position + entry->runs.length - 1] + 1});
    return all;
}

static size_t watched_before_start(const struct frames *frames, size_t frame)
{
    return operation_at(frames->trace, frame_places(frames, frame).start)->watched_before;
}

static size_t watched_before_end(const struct frames *frames, size_t frame)
{
    return operation_at(frames->trace, frame_places(frames, frame).end - 1)->watched_before;
}

size_t frame_number(const struct frames *frames, size_t frame)
{
    if (frames->timeline)
        return frames->timeline->numbers[frame];
    size_t watched = watched_before_end(frames, frame) - watched_before_start(frames, 0);
    return frames->skipped + frame + watched / frames->length;
}

bool has_stand_ins(const struct frames *frames, size_t frame)
{
    /* An app that uploads ahead has the frames after a gap take what it uploaded before that. */
    enum { MOST_FRAMES_AHEAD = 2 };
    bool any = watched_before_end(frames, frame) !=
               watched_before_start(frames, frame - min_size(frame, MOST_FRAMES_AHEAD));
    for (size_t position = 0; position < frames->length; position++) {
        const struct event *operation = frame_operation(frames, frame, position);
        if (!operation)
            continue;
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
           watched_before_end(frames, count) == watched_before_start(frames, 0))
        count++;
    return count;
}

static uint64_t hash_sizes(const struct event *operation)
{
    const struct command *command = &operation->command;
    uint64_t hash = command->operation == OP_LAUNCH
                        ? HASH_OBJECT(HASH_OBJECT(0, command->launch.global), command->launch.offset)
                        : HASH_OBJECT(HASH_OBJECT(0, command->source.box), command->target.box);
    EACH (write, operation->before)
        hash = (*write)->first_touch ? hash : HASH_OBJECT(hash, (*write)->command.target.box.origin);
    EACH (transfer, operation->after)
        hash = HASH_OBJECT(hash, transfer_region(*transfer)->box);
    return hash;
}

uint64_t fingerprint_frames(const struct frames *frames)
{
    uint64_t hash = frames->length, *sizes = NEW(frames->trace->arena, uint64_t, frames->length);
    bool sizes_differ = false;
    for (size_t frame = 0; frame < frames->count; frame++) {
        hash = hash_bytes(
            hash, (struct bytes){(const uint8_t *)frames->places[frame], frames->length * sizeof(size_t)});
        for (size_t position = 0; frames->trace->sizes_vary && frame > 0 && position < frames->length;
             position++) {
            const struct event *operation = frame_operation(frames, frame, position);
            sizes_differ |= operation && sizes[position] && sizes[position] != hash_sizes(operation);
            sizes[position] = operation ? hash_sizes(operation) : sizes[position];
        }
    }
    return hash + sizes_differ;
}

struct description describe_position(const struct frames *frames, size_t position)
{
    struct description description;
    size_t number = frames->launches_before[position];
    const struct command *operation = sample_operation(frames, position);
    if (operation->operation == OP_LAUNCH)
        snprintf(description.text, sizeof description.text, "launch %zu (%s)", number,
                 operation->launch.kernel);
    else
        snprintf(description.text, sizeof description.text, "the %s after %zu launches",
                 operation->operation == OP_COPY ? "copy" : "fill", number);
    return description;
}
