#include "distill/frames/frames.h"

struct occurrence {
    size_t frame;
    const struct event *event;
};

/* The transfers, across frames, that are attached to one operation in one way. */
struct group {
    uint64_t key;
    uint64_t loose_key; /* without the operand and the offset */
    size_t operand;
    LIST(struct occurrence) occurrences; /* last frame first */
};
typedef LIST(struct group) group_list;

size_t count_events(const struct frame_command *command)
{
    size_t count = 0;
    for (size_t frame = 0; frame <= command->sample; frame++)
        count += command->events[frame] != NULL;
    return count;
}

bool varies_from(const struct frame_command *command, size_t first)
{
    for (size_t frame = first; frame < command->sample; frame++)
        if (command->events[frame] && command->events[frame]->data.data != command_sample(command)->data.data)
            return true;
    return false;
}

static struct group identify(const struct frames *frames, const struct event *operation,
                             const struct event *transfer)
{
    const struct region *region = transfer_region(transfer);
    const struct view *own = trace_view(frames->trace, region->view);
    struct span span = region_span(&frames->trace->objects, region);
    struct group group = {.operand = NONE};
    size_t offset = 0;
    for (size_t operand = operand_count(&operation->command); operand-- > 0;) {
        size_t index = operand_view(&operation->command, operand);
        const struct view *view = index == NONE ? NULL : trace_view(frames->trace, index);
        if (view && view->allocation == own->allocation &&
            (group.operand == NONE || spans_overlap(view_span(view), span))) {
            group.operand = operand;
            offset = span.start - view->offset;
        }
    }
    if (group.operand == NONE)
        return group;
    bool is_loose = frames->trace->sizes_vary && transfer->command.operation == OP_READ &&
                    transfer->crossing == CROSSING_CALL && !own->image.type && box_is_linear(&region->box);
    group.loose_key = HASH_OBJECT(is_loose ? hash_number(0, transfer->may_be_counted)
                                           : hash_shape(transfer->command.operation, region->box),
                                  own->image);
    group.key = hash_number(hash_number(group.loose_key, group.operand), offset);
    if (own->image.type)
        group.key = HASH_OBJECT(group.key, region->box.origin);
    return group;
}

/* The groups come out in reverse order. */
static group_list gather(struct arena *arena, const struct frames *frames, size_t position, bool after)
{
    group_list groups = {0};
    struct table by_key = {0};
    for (size_t frame = frames->count; frame-- > 0;) {
        const struct event *operation = frame_operation(frames, frame, position);
        const event_list *transfers = after ? &operation->after : &operation->before;
        for (size_t i = transfers->count; i-- > 0;) {
            struct group group = identify(frames, operation, transfers->items[i]);
            uint64_t key = group.key;
            size_t index;
            while ((index = table_get(&by_key, key)) != NONE &&
                   LAST(groups.items[index].occurrences).frame == frame)
                key = hash_number(key, 0); /* the same transfer twice */
            if (index == NONE) {
                table_set(&by_key, arena, key, index = groups.count);
                *APPEND(arena, groups) = group;
            }
            *APPEND(arena, groups.items[index].occurrences) = (struct occurrence){frame, transfers->items[i]};
        }
    }
    return groups;
}

static bool is_partial(const struct frames *frames, const struct group *group)
{
    return group->occurrences.count < frames->count && group->occurrences.count > 0 &&
           group->occurrences.items[0].frame > 0;
}

/* Transfers that differ only in their offset or buffer, one to a frame, are one transfer that walks through a
 * ring. */
static void merge_ring_transfers(struct arena *arena, const struct frames *frames, group_list *groups,
                                 struct group *first)
{
    const struct event **events = NEW(arena, const struct event *, frames->count);
    size_t count = 0;
    EACH (group, *groups)
        if (group->loose_key == first->loose_key && is_partial(frames, group))
            EACH (occurrence, group->occurrences) {
                const struct event **event = &events[occurrence->frame];
                if (*event && occurrence->frame > 0)
                    return;
                count += !*event;
                /* The set-up may have filled the whole ring before. */
                if (!*event || (*event)->issued < occurrence->event->issued)
                    *event = occurrence->event;
            }
    /* The first frame's may have been at an offset that never came round again. */
    EACH (group, *groups)
        if (!events[0] && group->loose_key == first->loose_key && group->operand == first->operand &&
            group->occurrences.count == 1 && !is_partial(frames, group) && count > 1) {
            events[0] = group->occurrences.items[0].event;
            count++;
        }
    if (count < frames->count)
        return;
    EACH (group, *groups)
        if (group->occurrences.count &&
            events[group->occurrences.items[0].frame] == group->occurrences.items[0].event)
            group->occurrences.count = 0;
    for (size_t frame = frames->count; frame-- > 0;)
        *APPEND(arena, first->occurrences) = (struct occurrence){frame, events[frame]};
}

/* In an early frame, an upload may be attached to a trial launch that came before the real one. */
static const struct event *find_stray_write(const struct frames *frames, const struct group *group,
                                            size_t frame, size_t position)
{
    const size_t *places = frames->places[frame];
    const struct event *operation = frames->trace->operations.items[places[position]];
    for (size_t place = places[position]; place-- > frame_start(frames, frame);) {
        if (position > 0 && places[position - 1] == place) {
            position--;
            continue;
        }
        EACH (write, frames->trace->operations.items[place]->before)
            if (identify(frames, operation, *write).key == group->key &&
                ((*write)->crossing == CROSSING_CREATION) ==
                    (group->occurrences.items[0].event->crossing == CROSSING_CREATION))
                return *write;
    }
    return NULL;
}

/* The same bytes, put into the same map in every frame, change it once at most. Without even that, as when a
 * flag that is rarely set gets cleared, only a map for nothing but writing tells. */
static bool is_rewritten_in_map(const struct frames *frames, const struct frame_command *command)
{
    const struct event *sample = command_sample(command), *first = command->events[0];
    for (size_t frame = 1; frame < frames->count; frame++)
        if (!command->events[frame] || command->events[frame]->data.data != sample->data.data)
            return false;
    if (first && first->data.data != sample->data.data)
        return false;
    return sample->crossing == CROSSING_WRITE_MAP ||
           (sample->crossing == CROSSING_MAP && first && first->crossing == CROSSING_MAP &&
            !is_unchanged(first));
}

static bool is_steady_write(const struct frames *frames, const struct frame_command *command)
{
    const struct event **events = command->events;
    size_t count = frames->count, present = count_events(command);
    bool renewed = false, all_first_touch = true, stated_input = false, stated_weight = true;
    for (size_t frame = 0; frame < count; frame++) {
        if (!events[frame])
            continue;
        renewed |= frame > 0 && !events[frame]->first_touch && !is_unchanged(events[frame]);
        all_first_touch &= events[frame]->first_touch;
        stated_input |= events[frame]->stated == STATED_INPUT;
        stated_weight &= events[frame]->stated == STATED_WEIGHT;
    }
    if (count == 1) /* only memory's first bytes can be stored as weights */
        return is_guessed_input(events[0]) || (!all_first_touch && !is_unchanged(events[0]));
    if (stated_input || (stated_weight && present < count && !varies_from(command, 0)))
        return stated_input;
    if (all_first_touch)
        return present >= 2 && events[count - 1];
    if (!renewed)
        return is_rewritten_in_map(frames, command);
    /* Now and then the same bytes as at the start: a reset, not an input. */
    return !events[0] || varies_from(command, 0) ||
           (2 * present > count && events[count - 1] && events[count - 2]);
}

static bool is_steady_read(const struct frames *frames, const bool *is_written,
                           const struct frame_command *command)
{
    const struct event *sample = command_sample(command);
    if (2 * count_events(command) <= frames->count && !sample->may_be_counted)
        return false;
    size_t root = trace_view(frames->trace, sample->command.source.view)->allocation;
    bool changed = frames->trace->objects.allocations.items[root].access == ACCESS_WRITE ||
                   (is_written && is_written[root] && sample->crossing == CROSSING_SHARED);
    for (size_t frame = 0; frame < frames->count; frame++)
        changed |= command->events[frame] && !is_unchanged(command->events[frame]);
    return changed;
}

static bool is_lazy_upload(const struct frames *frames, const struct group *group)
{
    const struct occurrence *last = &group->occurrences.items[0];
    return frames->count > 1 && last->frame == 0 && last->event->command.operation == OP_WRITE &&
           last->event->stated != STATED_INPUT;
}

/* The app made this transfer in some frames. The first use of a buffer, though, is set-up, and a map that is
 * not for reading alone may not have been looked at. */
static void note_omission(const struct frames *frames, const struct frame_command *command,
                          struct notes *notes)
{
    const struct event *sample = command_sample(command);
    bool is_meant = sample->crossing == CROSSING_CALL && !(sample->is_written_back && command->sample == 0);
    for (size_t frame = 1; frame <= command->sample; frame++)
        is_meant |= command->events[frame] && !is_unchanged(command->events[frame]) &&
                    (is_write(command) || sample->crossing == CROSSING_MAP);
    if (!is_meant || (is_write(command) && (command->sample == 0 || sample->first_touch)))
        return;
    add_difference(
        notes, is_write(command) ? DIFFERENCE_SOME_UPLOADS : DIFFERENCE_SOME_READS,
        "the app %s %zu bytes %s %s in only %zu of %zu frames, the last time in frame %zu. The model "
        "never does",
        is_write(command) ? "uploads" : "reads", sample->data.size, is_write(command) ? "for" : "after",
        describe_position(frames, command->position).text, count_events(command), frames->count,
        frame_number(frames, command->sample));
}

static void add_transfers(struct arena *arena, const struct frames *frames, const bool *is_written,
                          size_t position, bool after, frame_command_list *commands, struct notes *notes)
{
    group_list groups = gather(arena, frames, position, after);
    EACH (group, groups)
        if (is_partial(frames, group) && group->occurrences.items[0].frame == frames->count - 1)
            merge_ring_transfers(arena, frames, &groups, group);
    /* The last frame may lack the results that a count announces, which come after it all the same. */
    for (size_t i = 2 * groups.count; i-- > 0;) {
        const struct group *group = &groups.items[i % groups.count];
        if (group->occurrences.count == 0 ||
            group->occurrences.items[0].event->may_be_counted != (i < groups.count) ||
            is_lazy_upload(frames, group))
            continue;
        struct frame_command command = {NEW(arena, const struct event *, frames->count),
                                        group->occurrences.items[0].frame, position,
                                        .operand = group->operand};
        EACH (occurrence, group->occurrences)
            command.events[occurrence->frame] = occurrence->event;
        for (size_t frame = 0; is_write(&command) && frame < command.sample; frame++)
            if (!command.events[frame])
                command.events[frame] = find_stray_write(frames, group, frame, position);
        if (is_write(&command) ? is_steady_write(frames, &command)
                               : is_steady_read(frames, is_written, &command))
            *APPEND(arena, *commands) = command;
        else
            note_omission(frames, &command, notes);
    }
}

frame_command_list find_frame_commands(struct arena *arena, const struct frames *frames,
                                       const bool *is_written, struct notes *notes)
{
    frame_command_list commands = {0};
    for (size_t position = 0; position < frames->length; position++) {
        add_transfers(arena, frames, is_written, position, false, &commands, notes);
        const struct event **events = NEW(arena, const struct event *, frames->count);
        for (size_t frame = 0; frame < frames->count; frame++)
            events[frame] = frame_operation(frames, frame, position);
        *APPEND(arena, commands) =
            (struct frame_command){events, frames->count - 1, position, .operand = NONE};
        add_transfers(arena, frames, is_written, position, true, &commands, notes);
    }
    return commands;
}

static size_t presence_period(const struct frames *frames, const struct frame_command *command)
{
    for (size_t period = 1; 2 * period <= frames->count; period++) {
        size_t frame = period;
        while (frame < frames->count && !command->events[frame] == !command->events[frame - period])
            frame++;
        if (frame == frames->count)
            return period;
    }
    return 0;
}

/* Where the only changing input comes every few repetitions, a frame is that many of them. */
static struct recut join_up_to_rare_input(const struct frames *frames, const frame_command_list *commands)
{
    struct recut recut = {0};
    EACH (command, *commands) {
        if (!is_write(command) || !varies_from(command, 0))
            continue;
        size_t period = presence_period(frames, command);
        if (period <= 1)
            return (struct recut){0};
        size_t first = 0;
        while (!command->events[first])
            first++;
        recut = !recut.join || first < recut.skip ? (struct recut){first, .join = period} : recut;
    }
    return recut;
}

/* Repetitions before the host began to feed the frame are a tuning loop that runs the same commands. */
static size_t count_unfed_frames(const struct frames *frames, const frame_command_list *commands)
{
    size_t first_fed = NONE;
    EACH (command, *commands) {
        if (!is_write(command) || !varies_from(command, 0))
            continue;
        size_t first = 1; /* the loop's own data is attached to frame 0 */
        while (!command->events[first])
            first++;
        if (count_events(command) < frames->count - first + (command->events[0] != NULL))
            return 0;
        first_fed = min_size(first_fed, first);
    }
    return first_fed > 2 && add_sizes(first_fed, 2) <= frames->count ? first_fed : 0;
}

struct recut recut_by_uploads(const struct frames *frames, const frame_command_list *commands)
{
    struct recut recut = join_up_to_rare_input(frames, commands);
    return recut.join ? recut : (struct recut){.skip = count_unfed_frames(frames, commands)};
}
