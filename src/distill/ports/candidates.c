#include "distill/ports/ports.h"

#include <string.h>

bool operation_touches(const struct layout *layout, const struct placed_command *command,
                       const struct candidate *candidate)
{
    return command->recorded.operand == NONE && names_bytes(&layout->objects, &command->variants.items[0],
                                                            candidate->view.allocation, candidate->span);
}

bool host_saw_before(const struct candidate *output, const struct frame_command *command)
{
    bool any = false;
    for (size_t frame = 0; frame <= command->sample; frame++) {
        const struct event *read = output->recorded->events[frame], *event = command->events[frame];
        if (read && event && read->time >= event->time)
            return false;
        any |= read && event;
    }
    return any;
}

bool is_distinctive(struct bytes bytes)
{
    return bytes.size >= MIN_DISTINCTIVE_SIZE && memcmp(bytes.data, bytes.data + 4, bytes.size - 4) != 0;
}

static struct region *region_of(struct command *transfer)
{
    return transfer->operation == OP_READ ? &transfer->source : &transfer->target;
}

static void locate(const struct layout *layout, struct candidate *candidate)
{
    const struct region *region = region_of(&candidate->transfers.items[0]);
    candidate->view = layout->objects.views.items[region->view];
    candidate->box = region->box;
    candidate->span = region_span(&layout->objects, region);
    candidate->is_linear = !candidate->view.image.type && box_is_linear(&region->box);
}

static bool values_vary(const struct candidate *candidate, struct span part)
{
    const uint8_t *sample = candidate->values[candidate->recorded->sample].data;
    for (size_t frame = 0; frame < candidate->recorded->sample; frame++) {
        const uint8_t *value = candidate->values[frame].data;
        if (value && value != sample && memcmp(value + part.start, sample + part.start, span_size(part)) != 0)
            return true;
    }
    return false;
}

/* With one frame, a second run's transfer stands in for the others. */
static const struct event *counterpart_of(const struct frames *frames, const struct candidate *candidate)
{
    return frames->count == 1 ? candidate_sample(candidate)->counterpart : NULL;
}

static bool part_varies(const struct frames *frames, const struct candidate *candidate, struct span part)
{
    const struct event *other = counterpart_of(frames, candidate);
    return other ? memcmp(other->data.data + part.start, candidate->values[0].data + part.start,
                          span_size(part)) != 0
                 : values_vary(candidate, part);
}

static struct span add_changes(struct span part, const struct event *event)
{
    if (!event || !event->previous.data || is_unchanged(event))
        return part;
    size_t start = 0, end = event->data.size;
    while (start < part.start && event->data.data[start] == event->previous.data[start])
        start++;
    while (end > part.end && event->data.data[end - 1] == event->previous.data[end - 1])
        end--;
    return (struct span){start, end};
}

/* From the first to the last byte that differed, in any frame, from what mapped or shared memory held. */
static struct span changed_part(const struct frames *frames, const struct candidate *candidate)
{
    struct span part = {candidate->size, 0};
    for (size_t frame = 0; frame < frames->count; frame++) {
        const struct event *event = candidate->recorded->events[frame];
        if (event && !(event->first_touch && frame == 0 && frames->count > 1))
            part = add_changes(part, event);
    }
    return add_changes(part, counterpart_of(frames, candidate));
}

/* The smallest view that holds the part, or else whole words. */
static struct span round_part(const struct layout *layout, const struct candidate *candidate,
                              struct span part)
{
    size_t offset = candidate->box.origin[0];
    struct span best = {0, candidate->size}, wanted = {offset + part.start, offset + part.end};
    EACH (view, layout->objects.views)
        if (view->allocation == candidate->view.allocation && span_contains(view_span(view), wanted) &&
            span_contains((struct span){offset, offset + candidate->size}, view_span(view)) &&
            view->size < span_size(best))
            best = (struct span){view->offset - offset, view->offset - offset + view->size};
    if (span_size(best) < candidate->size)
        return best;
    return (struct span){part.start - part.start % 4, min_size(round_up(part.end, 4), candidate->size)};
}

/* Where the host and the device each write their own part of one mapped block, only one part is this
 * candidate. A border that merely never changed, as a black one, stays in. */
static void trim_to_changes(struct arena *arena, const struct layout *layout, struct candidate *candidate)
{
    const struct frames *frames = layout->frames;
    if (!candidate->is_linear || !candidate_sample(candidate)->previous.data)
        return;
    struct span part = changed_part(frames, candidate);
    if (part.start >= part.end)
        return;
    part = round_part(layout, candidate, part);
    if (!part_varies(frames, candidate, (struct span){0, part.start}) &&
        !part_varies(frames, candidate, (struct span){part.end, candidate->size}))
        return;
    candidate->offset = part.start;
    candidate->size = span_size(part);
    for (size_t frame = 0; frame < frames->count; frame++)
        if (candidate->values[frame].data)
            candidate->values[frame] =
                (struct bytes){candidate->values[frame].data + part.start, candidate->size};
    DETACH(arena, candidate->transfers);
    EACH (transfer, candidate->transfers)
        region_of(transfer)->box =
            linear_box(region_of(transfer)->box.origin[0] + part.start, candidate->size);
    locate(layout, candidate);
}

/* An input that the app did not upload in some frame is still what it was. */
static void hold_missing_values(struct arena *arena, const struct layout *layout,
                                const struct initial_bytes *initial, struct candidate *input)
{
    struct bytes held = input->values[input->recorded->sample];
    /* A transfer that could not be placed is left for the validator to refuse. The bytes are copied, since
     * confirm_roles zeroes those that every frame overwrites. */
    if (!own_command(input->recorded)->events[0] && input->is_linear &&
        region_validate(&layout->objects, &input->transfers.items[0].target) == THNEED_OK)
        held.data =
            arena_copy(arena, initial[input->view.allocation].data + input->box.origin[0], input->size);
    for (size_t frame = 0; frame < layout->frames->count; frame++)
        held = input->values[frame] = input->values[frame].data ? input->values[frame] : held;
}

static struct candidate new_candidate(struct arena *arena, const struct layout *layout,
                                      const struct placed_command *command, size_t argument)
{
    struct candidate candidate = {INDEX_IN(layout->commands, command),
                                  &command->recorded,
                                  command->is_late,
                                  argument,
                                  .values = NEW(arena, struct bytes, layout->frames->count),
                                  .preview_of = NONE};
    for (size_t frame = 0; frame < layout->frames->count; frame++) {
        const struct event *event = command->recorded.events[frame];
        if (event)
            candidate.values[frame] = argument == NONE ? event->data : scalar_of(event, argument);
    }
    candidate.size = candidate.values[command->recorded.sample].size;
    return candidate;
}

/* An entry point that ran once takes the scalars that another gives the same kernel anew in each run. */
static bool varies_elsewhere(const struct layout *layout, const struct event *launch, size_t argument)
{
    EACH (placed, layout->commands) {
        const struct frame_command *other = own_command(&placed->recorded);
        for (size_t run = 0; other->operand == NONE &&
                             command_sample(other)->signature == launch->signature && run < other->sample;
             run++)
            if (scalar_of(other->events[run], argument).data !=
                scalar_of(command_sample(other), argument).data)
                return true;
    }
    return false;
}

static void add_scalars(struct arena *arena, struct candidates *candidates,
                        const struct placed_command *launch)
{
    const struct layout *layout = candidates->layout;
    const struct frame_command *own = own_command(&launch->recorded);
    const struct event *sample = command_sample(own);
    for (size_t argument = 0; argument < sample->command.launch.arguments.count; argument++) {
        bool varies =
            own->sample == 0 && (scalar_differs_in_second_run(sample, argument) ||
                                 (layout->frames->timeline && varies_elsewhere(layout, sample, argument)));
        for (size_t run = 0; run < own->sample && !varies; run++)
            varies = scalar_of(own->events[run], argument).data != scalar_of(sample, argument).data;
        if (!varies)
            continue;
        struct candidate scalar = new_candidate(arena, layout, launch, argument);
        scalar.varies = true;
        for (size_t frame = 0; frame < layout->frames->count; frame++)
            scalar.values[frame] =
                scalar.values[frame].data ? scalar.values[frame] : scalar_of(sample, argument);
        *APPEND(arena, candidates->inputs) = scalar;
    }
}

/* A read whose size varies may go on to the end of its memory. */
static void make_room_for_any_length(struct arena *arena, const struct layout *layout,
                                     struct candidate *output)
{
    output->size = output->view.size - output->box.origin[0];
    output->box = linear_box(output->box.origin[0], output->size);
    output->span.end = output->span.start + output->size;
    for (size_t frame = 0; frame < layout->frames->count; frame++) {
        struct bytes value = output->values[frame];
        if (!runs_in_frame(layout->frames, output, frame))
            continue;
        uint8_t *padded = NEW(arena, uint8_t, output->size);
        if (value.size)
            memcpy(padded, value.data, min_size(value.size, output->size));
        output->values[frame] = (struct bytes){padded, output->size};
    }
}

static void add_transfer(struct arena *arena, struct candidates *candidates,
                         const struct initial_bytes *initial, const struct placed_command *transfer)
{
    const struct layout *layout = candidates->layout;
    struct candidate candidate = new_candidate(arena, layout, transfer, NONE);
    candidate.transfers = transfer->variants;
    locate(layout, &candidate);
    trim_to_changes(arena, layout, &candidate);
    size_t first_field = candidates->inputs.count;
    add_fields(arena, candidates, transfer);
    for (size_t i = first_field; i < candidates->inputs.count; i++)
        candidate.has_length |= candidates->inputs.items[i].field.field == FIELD_EXTENT;
    if (candidate.has_length)
        make_room_for_any_length(arena, layout, &candidate);
    if (is_write(&transfer->recorded))
        hold_missing_values(arena, layout, initial, &candidate);
    candidate.varies = values_vary(&candidate, (struct span){0, candidate.size}) ||
                       (transfer->recorded.in_entry && candidate_sample(&candidate)->stated == STATED_INPUT);
    candidate_list *list = is_write(&transfer->recorded) ? &candidates->inputs : &candidates->outputs;
    *APPEND(arena, *list) = candidate;
}

static void add_preview(struct arena *arena, struct candidates *candidates, size_t index)
{
    const struct layout *layout = candidates->layout;
    struct candidate preview = candidates->outputs.items[index];
    if (!preview.varies || candidate_sample(&preview)->crossing < CROSSING_MAP)
        return;
    bool used_earlier = false;
    EACH (command, layout->commands)
        used_earlier |= command->recorded.entry == preview.recorded->entry &&
                        command->recorded.position < preview.recorded->position &&
                        operation_touches(layout, command, &preview);
    if (!used_earlier)
        return;
    preview.values = NEW(arena, struct bytes, layout->frames->count);
    preview.preview_of = index;
    *APPEND(arena, candidates->outputs) = preview;
}

/* By the last frame that has both. */
static bool was_issued_before(const struct frame_command *a, const struct frame_command *b)
{
    for (size_t frame = a->sample + 1; frame-- > 0;)
        if (a->events[frame] && b->events[frame])
            return a->events[frame]->issued < b->events[frame]->issued;
    return false;
}

static void sort_in_app_order(candidate_list *list)
{
    for (size_t i = 1; i < list->count; i++) {
        struct candidate moved = list->items[i];
        size_t place = i;
        for (; place > 0 && was_issued_before(moved.recorded, list->items[place - 1].recorded); place--)
            list->items[place] = list->items[place - 1];
        list->items[place] = moved;
    }
}

thneed_status find_candidates(struct arena *arena, const struct layout *layout,
                              const struct initial_bytes *initial, struct candidates *candidates)
{
    *candidates = (struct candidates){.layout = layout};
    EACH (command, layout->commands) {
        if (command->recorded.operand != NONE) {
            add_transfer(arena, candidates, initial, command);
            continue;
        }
        if (command->variants.items[0].operation == OP_LAUNCH)
            add_scalars(arena, candidates, command);
        add_fields(arena, candidates, command);
    }
    if (candidates->outputs.count == 0)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the app reads nothing back that its kernels wrote. Try a "
                                              "run in which it saves or shows its results");
    sort_in_app_order(&candidates->inputs);
    sort_in_app_order(&candidates->outputs);
    for (size_t index = 0, count = candidates->outputs.count; index < count; index++)
        add_preview(arena, candidates, index);
    return THNEED_OK;
}
