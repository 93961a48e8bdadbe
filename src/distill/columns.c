/* Lines up the frames' transfers, and tells those that belong to every frame from those that were set-up. */
#include "distill/draft.h"

struct occurrence {
    size_t frame;
    const struct event *event;
};

/* The transfers, across frames, that hang on one operation in one way. */
struct group {
    uint64_t key;
    uint64_t loose_key; /* without the slot and the offset */
    size_t slot;
    LIST(struct occurrence) occurrences; /* last frame first */
};
typedef LIST(struct group) group_list;

static const struct view *anchor_view(const struct draft *draft, const struct event *operation, size_t slot)
{
    const size_t *view = slot_view(&operation->command, slot);
    return view ? trace_view(draft->trace, *view) : NULL;
}

static struct group identify(const struct draft *draft, const struct event *operation,
                             const struct event *transfer)
{
    const struct region *region = transfer_region(transfer);
    const struct view *own = trace_view(draft->trace, region->view);
    struct span span = region_span(&draft->trace->objects, region);
    struct group group = {.slot = NONE};
    for (size_t slot = slot_count(&operation->command); slot-- > 0;) {
        const struct view *view = anchor_view(draft, operation, slot);
        if (view && view->allocation == own->allocation &&
            (group.slot == NONE || spans_overlap(view_span(view), span)))
            group.slot = slot;
    }
    if (group.slot == NONE)
        return group;
    group.loose_key = HASH_OBJECT(hash_shape(transfer->command.operation, region->box), own->image);
    group.key = hash_number(hash_number(group.loose_key, group.slot),
                            span.start - anchor_view(draft, operation, group.slot)->offset);
    if (own->image.type)
        group.key = HASH_OBJECT(group.key, region->box.origin);
    return group;
}

/* The groups come out in reverse order. */
static group_list gather(struct draft *draft, size_t part, bool after)
{
    group_list groups = {0};
    struct table by_key = {0};
    for (size_t frame = draft->frame_count; frame-- > 0;) {
        const struct event *operation = frame_operation(draft->trace, &draft->frames, frame, part);
        const event_list *transfers = after ? &operation->after : &operation->before;
        for (size_t i = transfers->count; i-- > 0;) {
            struct group group = identify(draft, operation, transfers->items[i]);
            uint64_t key = group.key;
            size_t index;
            while ((index = table_get(&by_key, key)) != NONE &&
                   LAST(groups.items[index].occurrences).frame == frame)
                key = hash_number(key, 0); /* the same transfer twice */
            if (index == NONE) {
                table_set(&by_key, draft->arena, key, index = groups.count);
                *APPEND(draft->arena, groups) = group;
            }
            *APPEND(draft->arena, groups.items[index].occurrences) =
                (struct occurrence){frame, transfers->items[i]};
        }
    }
    return groups;
}

static bool is_partial(const struct draft *draft, const struct group *group)
{
    return group->occurrences.count < draft->frame_count && group->occurrences.count > 0 &&
           group->occurrences.items[0].frame > 0;
}

/* Transfers that differ only in their offset or buffer, one to a frame, are one transfer that walks through a
 * ring. */
static void merge_walkers(struct draft *draft, group_list *groups, struct group *first,
                          const struct event **events)
{
    size_t count = 0;
    EACH (group, *groups)
        if (group->loose_key == first->loose_key && is_partial(draft, group))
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
        if (!events[0] && group->loose_key == first->loose_key && group->slot == first->slot &&
            group->occurrences.count == 1 && !is_partial(draft, group) && count > 1) {
            events[0] = group->occurrences.items[0].event;
            count++;
        }
    if (count < draft->frame_count)
        return;
    EACH (group, *groups)
        if (group->occurrences.count &&
            events[group->occurrences.items[0].frame] == group->occurrences.items[0].event)
            group->occurrences.count = 0;
    for (size_t frame = draft->frame_count; frame-- > 0;)
        *APPEND(draft->arena, first->occurrences) = (struct occurrence){frame, events[frame]};
}

/* In an early frame, an upload may hang on a trial launch that came before the real one. */
static const struct event *find_stray_write(const struct draft *draft, const struct group *group,
                                            size_t frame, size_t part)
{
    const size_t *places = draft->frames.places.items[frame];
    const struct event *operation = draft->trace->operations.items[places[part]];
    for (size_t place = places[part]; place-- > frame_start(&draft->frames, frame);) {
        if (part > 0 && places[part - 1] == place) {
            part--;
            continue;
        }
        EACH (write, draft->trace->operations.items[place]->before)
            if (identify(draft, operation, *write).key == group->key &&
                ((*write)->crossing == CROSSING_CREATION) ==
                    (group->occurrences.items[0].event->crossing == CROSSING_CREATION))
                return *write;
    }
    return NULL;
}

static bool all_equal(const struct draft *draft, const struct column *column)
{
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        if (column->events[frame] && column->events[frame]->data.data != column_sample(column)->data.data)
            return false;
    return true;
}

/* The same bytes, put into the same map in every frame, change it once at most. Without even that, as when a
 * flag that is rarely set gets cleared, only a map for nothing but writing tells. */
static bool is_rewritten_in_map(const struct draft *draft, const struct column *column)
{
    const struct event *sample = column_sample(column), *first = column->events[0];
    for (size_t frame = 1; frame < draft->frame_count; frame++)
        if (!column->events[frame] || column->events[frame]->data.data != sample->data.data)
            return false;
    if (first && first->data.data != sample->data.data)
        return false;
    return sample->crossing == CROSSING_WRITE_MAP ||
           (sample->crossing == CROSSING_MAP && first && first->crossing == CROSSING_MAP &&
            !is_unchanged(first));
}

static bool is_steady_write(const struct draft *draft, const struct column *column)
{
    const struct event **events = column->events;
    size_t count = draft->frame_count, present = count_events(draft, column);
    bool renewed = false, all_first_touch = true, said_input = false, said_weight = true;
    for (size_t frame = 0; frame < count; frame++) {
        if (!events[frame])
            continue;
        renewed |= frame > 0 && !events[frame]->first_touch && !is_unchanged(events[frame]);
        all_first_touch &= events[frame]->first_touch;
        said_input |= events[frame]->verdict == VERDICT_INPUT;
        said_weight &= events[frame]->verdict == VERDICT_WEIGHT;
    }
    if (count == 1) /* only memory's first bytes can be stored as weights */
        return is_guessed_input(events[0]) || (!all_first_touch && !is_unchanged(events[0]));
    if (said_input || (said_weight && present < count && all_equal(draft, column)))
        return said_input;
    if (all_first_touch)
        return present >= 2 && events[count - 1];
    if (!renewed)
        return is_rewritten_in_map(draft, column);
    /* Now and then the same bytes as at the start: a reset, not an input. */
    return !events[0] || !all_equal(draft, column) ||
           (2 * present > count && events[count - 1] && events[count - 2]);
}

static bool is_steady_read(struct draft *draft, const struct column *column)
{
    const struct event *sample = column_sample(column);
    if (2 * count_events(draft, column) <= draft->frame_count)
        return false;
    size_t root = trace_view(draft->trace, sample->command.source.view)->allocation;
    bool changed = draft->trace->objects.allocations.items[root].access == ACCESS_WRITE;
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        changed |= column->events[frame] && !is_unchanged(column->events[frame]);
    return changed;
}

static bool only_in_first_frame_unsaid(const struct draft *draft, const struct group *group)
{
    const struct occurrence *last = &group->occurrences.items[0];
    return draft->frame_count > 1 && last->frame == 0 && last->event->verdict != VERDICT_INPUT;
}

/* The app asked for this transfer in some frames. The first use of a buffer, though, is set-up. */
static void warn_of_omission(struct draft *draft, const struct column *column)
{
    enum { MAX_WARNINGS = 3 };
    const struct event *sample = column_sample(column);
    if (column->sample == 0 || sample->crossing != CROSSING_CALL || sample->first_touch ||
        draft->model.warnings.count >= MAX_WARNINGS)
        return;
    bool is_write = sample->command.operation == OP_WRITE;
    draft_warn(draft, "the app %s %zu bytes %s %s in only %zu of %zu frames. The model never does",
               is_write ? "uploads" : "reads", sample->data.size, is_write ? "for" : "after",
               describe_part(draft, column->part), count_events(draft, column), draft->frame_count);
}

static void add_transfers(struct draft *draft, size_t part, bool after)
{
    group_list groups = gather(draft, part, after);
    EACH (group, groups)
        if (is_partial(draft, group) && group->occurrences.items[0].frame == draft->frame_count - 1)
            merge_walkers(draft, &groups, group, NEW(draft->arena, const struct event *, draft->frame_count));
    for (size_t i = groups.count; i-- > 0;) {
        const struct group *group = &groups.items[i];
        if (group->occurrences.count == 0 || only_in_first_frame_unsaid(draft, group))
            continue;
        struct column column = {NEW(draft->arena, const struct event *, draft->frame_count),
                                group->occurrences.items[0].frame,
                                part,
                                group->slot,
                                {0},
                                0,
                                false};
        EACH (occurrence, group->occurrences)
            column.events[occurrence->frame] = occurrence->event;
        bool is_write = column_sample(&column)->command.operation == OP_WRITE;
        for (size_t frame = 0; is_write && frame < column.sample; frame++)
            if (!column.events[frame])
                column.events[frame] = find_stray_write(draft, group, frame, part);
        if (is_write ? is_steady_write(draft, &column) : is_steady_read(draft, &column))
            *APPEND(draft->arena, draft->columns) = column;
        else
            warn_of_omission(draft, &column);
    }
}

static size_t presence_period(const struct draft *draft, const struct column *column)
{
    for (size_t period = 1; 2 * period <= draft->frame_count; period++) {
        size_t frame = period;
        while (frame < draft->frame_count && !column->events[frame] == !column->events[frame - period])
            frame++;
        if (frame == draft->frame_count)
            return period;
    }
    return 0;
}

/* Where the only changing input comes every few repetitions, a frame is that many of them. */
static void check_frame_length(struct draft *draft)
{
    const struct column *rare = NULL;
    EACH (column, draft->columns) {
        if (column_sample(column)->command.operation != OP_WRITE || all_equal(draft, column))
            continue;
        size_t period = presence_period(draft, column);
        if (period <= 1)
            return;
        rare = rare ? rare : column;
    }
    if (!rare)
        return;
    while (!rare->events[draft->frames_to_skip])
        draft->frames_to_skip++;
    draft->frames_to_join = presence_period(draft, rare);
}

/* Repetitions before the host began to feed the frame are a tuning loop that runs the same commands. */
static void check_unfed_start(struct draft *draft)
{
    size_t first_fed = NONE;
    EACH (column, draft->columns) {
        if (column_sample(column)->command.operation != OP_WRITE || all_equal(draft, column))
            continue;
        size_t first = 1; /* the loop's own data hangs on frame 0 */
        while (!column->events[first])
            first++;
        if (count_events(draft, column) < draft->frame_count - first + (column->events[0] != NULL))
            return;
        first_fed = min_size(first_fed, first);
    }
    if (first_fed > 2 && add_sizes(first_fed, 2) <= draft->frame_count)
        draft->frames_to_skip = first_fed;
}

void find_columns(struct draft *draft)
{
    draft->launches_before = NEW(draft->arena, size_t, draft->frames.length + 1);
    for (size_t part = 0; part < draft->frames.length; part++) {
        draft->launches_before[part + 1] =
            draft->launches_before[part] +
            (frame_operation(draft->trace, &draft->frames, 0, part)->command.operation == OP_LAUNCH);
        add_transfers(draft, part, false);
        const struct event **events = NEW(draft->arena, const struct event *, draft->frame_count);
        for (size_t frame = 0; frame < draft->frame_count; frame++)
            events[frame] = frame_operation(draft->trace, &draft->frames, frame, part);
        *APPEND(draft->arena, draft->columns) =
            (struct column){events, draft->frame_count - 1, part, NONE, {0}, 0, false};
        add_transfers(draft, part, true);
    }
    check_frame_length(draft);
    if (!draft->frames_to_join)
        check_unfed_start(draft);
}
