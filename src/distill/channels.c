/* Collects what passed between the host and the device in each frame. */
#include "distill/draft.h"

#include <string.h>

static bool values_vary(const struct draft *draft, const struct channel *channel, struct span part)
{
    const uint8_t *sample = channel->values[column_of(draft, channel)->sample].data;
    for (size_t frame = 0; frame < draft->frame_count; frame++) {
        const uint8_t *value = channel->values[frame].data;
        if (value && value != sample &&
            memcmp(value + part.start, sample + part.start, part.end - part.start) != 0)
            return true;
    }
    return false;
}

/* With one frame, a second run's transfer stands in for the others. */
static const struct event *twin_of(const struct draft *draft, const struct channel *channel)
{
    return draft->frame_count == 1 ? channel_sample(draft, channel)->twin : NULL;
}

static bool part_varies(const struct draft *draft, const struct channel *channel, struct span part)
{
    const struct event *twin = twin_of(draft, channel);
    return twin ? memcmp(twin->data.data + part.start, channel->values[0].data + part.start,
                         part.end - part.start) != 0
                : values_vary(draft, channel, part);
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

/* From the first to the last byte that differed, in any frame, from what mapped or shared memory held before.
 */
static struct span changed_part(const struct draft *draft, const struct channel *channel)
{
    struct span part = {channel->size, 0};
    for (size_t frame = 0; frame < draft->frame_count; frame++) {
        const struct event *event = column_of(draft, channel)->events[frame];
        if (event && !(event->first_touch && frame == 0 && draft->frame_count > 1))
            part = add_changes(part, event);
    }
    return add_changes(part, twin_of(draft, channel));
}

/* The smallest view that holds the part, or else whole words. */
static struct span round_part(const struct draft *draft, const struct channel *channel, struct span part)
{
    size_t offset = channel_region(draft, channel)->box.origin[0];
    struct span best = {0, channel->size}, wanted = {offset + part.start, offset + part.end};
    EACH (view, draft->model.views)
        if (view->allocation == channel_view(draft, channel)->allocation &&
            span_contains(view_span(view), wanted) &&
            span_contains((struct span){offset, offset + channel->size}, view_span(view)) &&
            view->size < best.end - best.start)
            best = (struct span){view->offset - offset, view->offset - offset + view->size};
    if (best.end - best.start < channel->size)
        return best;
    return (struct span){part.start - part.start % 4, min_size(round_up(part.end, 4), channel->size)};
}

/* Where the host and the device each write their own part of one mapped block, only one part is this channel.
 * A border that merely never changed, as a black one, stays in. */
static void trim_to_changes(struct draft *draft, struct channel *channel)
{
    if (!is_linear_channel(draft, channel) || !channel_sample(draft, channel)->previous.data)
        return;
    struct span part = changed_part(draft, channel);
    if (part.start >= part.end)
        return;
    part = round_part(draft, channel, part);
    if (!part_varies(draft, channel, (struct span){0, part.start}) &&
        !part_varies(draft, channel, (struct span){part.end, channel->size}))
        return;
    channel->offset = part.start;
    channel->size = part.end - part.start;
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        if (channel->values[frame].data)
            channel->values[frame] = (struct bytes){channel->values[frame].data + part.start, channel->size};
    EACH (command, column_of(draft, channel)->commands) {
        struct box *box = command->operation == OP_READ ? &command->source.box : &command->target.box;
        *box = linear_box(box->origin[0] + part.start, channel->size);
    }
}

/* An input that the app did not upload in some frame is still what it was. */
static void hold_missing_values(const struct draft *draft, struct channel *input)
{
    struct bytes held = input->values[column_of(draft, input)->sample];
    /* A transfer that could not be placed is left for the validator to refuse. */
    if (!input->values[0].data && is_linear_channel(draft, input) &&
        region_validate(&draft->model, channel_region(draft, input)) == THNEED_OK) {
        const struct allocation *allocation =
            &draft->model.allocations.items[channel_view(draft, input)->allocation];
        size_t offset = channel_region(draft, input)->box.origin[0];
        /* A copy, since find_roles zeroes the first bytes of what every frame overwrites. */
        held.data = arena_copy(draft->arena, allocation->ranges.items[0].data.data + offset, input->size);
    }
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        held = input->values[frame] = input->values[frame].data ? input->values[frame] : held;
}

static struct channel new_channel(const struct draft *draft, size_t column, size_t argument)
{
    struct channel channel = {.column = column,
                              .argument = argument,
                              .values = NEW(draft->arena, struct bytes, draft->frame_count)};
    for (size_t frame = 0; frame < draft->frame_count; frame++) {
        const struct event *event = column_of(draft, &channel)->events[frame];
        if (event)
            channel.values[frame] = argument == NONE ? event->data : scalar_of(event, argument);
    }
    channel.size = channel.values[column_of(draft, &channel)->sample].size;
    return channel;
}

static void add_scalars(struct draft *draft, size_t index)
{
    const struct column *column = &draft->columns.items[index];
    const struct event *sample = column_sample(column);
    for (size_t argument = 0; argument < sample->command.launch.arguments.count; argument++) {
        bool varies = draft->frame_count == 1 && scalar_differs_from_twin(sample, argument);
        for (size_t frame = 0; frame < draft->frame_count && !varies; frame++)
            varies = scalar_of(column->events[frame], argument).data != scalar_of(sample, argument).data;
        if (varies) {
            *APPEND(draft->arena, draft->inputs) = new_channel(draft, index, argument);
            LAST(draft->inputs).varies = true;
        }
    }
}

/* To tell whether a mapped or shared buffer was last written or only read, it is also read before that
 * operation. */
static void add_witness(struct draft *draft, size_t index)
{
    struct channel output = draft->outputs.items[index];
    const struct column *own = column_of(draft, &output);
    if (!output.varies || column_sample(own)->crossing < CROSSING_MAP)
        return;
    bool used_earlier = false;
    EACH (column, draft->columns)
        used_earlier |= column->part < own->part && column_touches(draft, column, &output);
    if (!used_earlier)
        return;
    output.values = NEW(draft->arena, struct bytes, draft->frame_count);
    output.is_witness = true;
    output.source = index;
    *APPEND(draft->arena, draft->outputs) = output;
}

/* By the last frame that has both. */
static bool was_issued_before(const struct draft *draft, const struct channel *a, const struct channel *b)
{
    for (size_t frame = draft->frame_count; frame-- > 0;) {
        const struct event *one = column_of(draft, a)->events[frame],
                           *other = column_of(draft, b)->events[frame];
        if (one && other)
            return one->issued < other->issued;
    }
    return false;
}

static void sort_in_app_order(const struct draft *draft, channel_list *channels)
{
    for (size_t i = 1; i < channels->count; i++) {
        struct channel moved = channels->items[i];
        size_t place = i;
        for (; place > 0 && was_issued_before(draft, &moved, &channels->items[place - 1]); place--)
            channels->items[place] = channels->items[place - 1];
        channels->items[place] = moved;
    }
}

void find_channels(struct draft *draft)
{
    EACH (column, draft->columns) {
        size_t index = INDEX_IN(draft->columns, column);
        enum operation operation = column_sample(column)->command.operation;
        if (operation == OP_LAUNCH)
            add_scalars(draft, index);
        if (operation != OP_WRITE && operation != OP_READ)
            continue;
        struct channel channel = new_channel(draft, index, NONE);
        trim_to_changes(draft, &channel);
        if (operation == OP_WRITE)
            hold_missing_values(draft, &channel);
        channel.varies = values_vary(draft, &channel, (struct span){0, channel.size});
        channel_list *channels = operation == OP_WRITE ? &draft->inputs : &draft->outputs;
        *APPEND(draft->arena, *channels) = channel;
    }
    sort_in_app_order(draft, &draft->inputs);
    sort_in_app_order(draft, &draft->outputs);
    for (size_t index = 0, count = draft->outputs.count; index < count; index++)
        add_witness(draft, index);
}
