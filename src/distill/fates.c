/* Decides which channels the app's author would call inputs and outputs. */
#include "distill/fates.h"

#include <string.h>

enum { MIN_UNVARIED_MATCH = 16, MAX_OFFSETS_TRIED = 4096, MAX_NAMED_DUPLICATES = 12 };

bool host_saw_before(const struct draft *draft, const struct channel *output, const struct column *column)
{
    bool any = false;
    for (size_t frame = 0; frame < draft->frame_count; frame++) {
        const struct event *read = column_of(draft, output)->events[frame], *event = column->events[frame];
        if (read && event && read->time >= event->time)
            return false;
        any |= read && event;
    }
    return any;
}

static bool is_said_to_vary(const struct draft *draft, const struct channel *input)
{
    for (size_t frame = 0; input->argument == NONE && frame < draft->frame_count; frame++)
        if (column_of(draft, input)->events[frame] &&
            column_of(draft, input)->events[frame]->verdict == VERDICT_INPUT)
            return true;
    return input->varies;
}

bool may_vary(const struct draft *draft, const struct channel *input)
{
    if (draft->frame_count == 1)
        return input->argument != NONE || is_guessed_input(channel_sample(draft, input));
    if (is_said_to_vary(draft, input))
        return true;
    return !draft->has_varying_input && channel_sample(draft, input)->verdict != VERDICT_WEIGHT;
}

bool is_telling(struct bytes bytes)
{
    return bytes.size >= MIN_UNVARIED_MATCH && memcmp(bytes.data, bytes.data + 4, bytes.size - 4) != 0;
}

/* The recording lacks a late write's last values, which no frame used. */
static size_t last_known_frame(const struct draft *draft, const struct channel *channel)
{
    const struct column *column = column_of(draft, channel);
    return column->is_late ? column->sample : draft->frame_count - 1;
}

/* Whether, in each frame, the part is the whole's bytes at an offset, of that many frames before. */
static bool is_part_at(const struct draft *draft, const struct channel *part, const struct channel *whole,
                       size_t offset, size_t lag)
{
    if (add_sizes(offset, part->size) > whole->size)
        return false;
    for (size_t frame = lag; frame <= last_known_frame(draft, part); frame++) {
        const uint8_t *one = part->values[frame].data, *other = whole->values[frame - lag].data;
        if (one && other && memcmp(one, other + offset, part->size) != 0)
            return false;
    }
    return true;
}

/* The offset, or NONE. Bytes that never vary could be equal by chance. */
static size_t find_part(const struct draft *draft, const struct channel *input, const struct channel *output,
                        size_t lag)
{
    size_t last = last_known_frame(draft, input);
    struct bytes needle = input->values[last];
    if (last < lag || !output->values[last - lag].data ||
        (!is_telling(needle) && (!input->varies || last == lag)))
        return NONE;
    if (!input->varies && !may_vary(draft, input))
        return NONE;
    const uint8_t *start = output->values[last - lag].data, *end = start + output->size, *at = start;
    for (size_t tried = 0;
         tried < MAX_OFFSETS_TRIED && (at = memmem(at, (size_t)(end - at), needle.data, needle.size));
         tried++, at++)
        if (is_part_at(draft, input, output, (size_t)(at - start), lag) &&
            (needle.size >= 4 || needle.size == output->size))
            return (size_t)(at - start);
    return NONE;
}

static bool share_bytes(const struct draft *draft, const struct channel *a, const struct channel *b)
{
    return a->argument == NONE && channel_view(draft, a)->allocation == channel_view(draft, b)->allocation &&
           spans_overlap(region_span(&draft->model, channel_region(draft, a)),
                         region_span(&draft->model, channel_region(draft, b)));
}

static bool is_echo(const struct draft *draft, const struct channel *output)
{
    EACH (input, draft->inputs) {
        if (input->column > output->column || input->fate == FATE_DROPPED ||
            !share_bytes(draft, input, output))
            continue;
        bool both_linear = is_linear_channel(draft, input) && is_linear_channel(draft, output);
        size_t offset = both_linear ? channel_region(draft, output)->box.origin[0] -
                                          channel_region(draft, input)->box.origin[0]
                                    : 0;
        /* A flag that is cleared in every frame, and rarely set, is an output all the same. */
        if (may_vary(draft, input) && is_part_at(draft, output, input, offset, 0))
            return true;
    }
    return false;
}

static bool holds_state(const struct draft *draft, const struct channel *output)
{
    struct span span = region_span(&draft->model, channel_region(draft, output));
    EACH (range, draft->model.allocations.items[channel_view(draft, output)->allocation].ranges)
        if (range->role == ROLE_STATE &&
            spans_overlap(span, (struct span){range->offset, range->offset + range->size}))
            return true;
    return false;
}

/* The host had these bytes within reach, but nothing says that it wanted them. */
static bool is_incidental(const struct draft *draft, const struct channel *output)
{
    enum crossing crossing = channel_sample(draft, output)->crossing;
    if (crossing < CROSSING_MAP)
        return false;
    if (crossing == CROSSING_WRITE_MAP || output->is_passed_on ||
        (crossing == CROSSING_SHARED && holds_state(draft, output)))
        return true;
    for (size_t column = output->column; column < draft->columns.count; column++)
        if (column_touches(draft, &draft->columns.items[column], output))
            return true;
    EACH (input, draft->inputs)
        if (crossing == CROSSING_MAP && input->fate != FATE_DROPPED && share_bytes(draft, input, output) &&
            channel_sample(draft, input)->crossing == crossing)
            return true;
    return false;
}

/* With one frame to go by, a read-back that launches follow is taken for a check that the app makes once. */
static bool is_guessed_check(const struct draft *draft, const struct channel *output)
{
    for (size_t column = output->column; draft->frame_count == 1 && column < draft->columns.count; column++)
        if (column_sample(&draft->columns.items[column])->command.operation == OP_LAUNCH &&
            host_saw_before(draft, output, &draft->columns.items[column]))
            return true;
    return false;
}

static void triage_outputs(struct draft *draft)
{
    EACH (output, draft->outputs) {
        if (output->is_witness)
            output->fate = FATE_DROPPED;
        else if (is_echo(draft, output))
            output->fate =
                channel_sample(draft, output)->crossing == CROSSING_CALL ? FATE_OPTIONAL : FATE_DROPPED;
        else if (is_incidental(draft, output) || is_guessed_check(draft, output))
            output->fate = FATE_OPTIONAL;
    }
}

static void find_round_trip(struct draft *draft, struct channel *input)
{
    for (size_t index = draft->outputs.count; index-- > 0;) {
        const struct channel *output = &draft->outputs.items[index];
        if (output->is_witness || output->column > input->column ||
            !host_saw_before(draft, output, column_of(draft, input)))
            continue;
        input->source_offset = find_part(draft, input, output, 0);
        if (input->source_offset == NONE)
            continue;
        input->fate = FATE_COPY;
        input->source = index;
        draft_note(draft,
                   "the %zu bytes read back after %s and uploaded again unchanged are copied on the device",
                   input->size, describe_column(draft, output->column));
        return;
    }
}

/* A read-back that only returns to the device is no output. */
static void demote_returned_outputs(struct draft *draft)
{
    EACH (output, draft->outputs) {
        size_t returned = 0;
        EACH (input, draft->inputs)
            returned += input->fate == FATE_COPY && input->source == INDEX_IN(draft->outputs, output)
                            ? input->size
                            : 0;
        if (returned >= output->size && output->fate == FATE_REQUIRED)
            output->fate = FATE_OPTIONAL;
    }
}

/* The required inputs so far, in lists of those that are equal in the frames that all inputs have. */
struct originals {
    size_t frame_count;
    struct table list_by_hash;
    LIST(index_list) lists;
    size_t duplicates;
};

static index_list *find_look_alikes(struct draft *draft, struct originals *originals,
                                    const struct channel *input)
{
    uint64_t hash = 0;
    for (size_t frame = 0; frame < originals->frame_count; frame++)
        hash = hash_bytes(hash, (struct bytes){input->values[frame].data, input->size});
    size_t index = table_get(&originals->list_by_hash, hash);
    if (index != NONE)
        return &originals->lists.items[index];
    table_set(&originals->list_by_hash, draft->arena, hash, originals->lists.count);
    return APPEND(draft->arena, originals->lists);
}

static void find_duplicate(struct draft *draft, struct originals *originals, struct channel *input)
{
    index_list *look_alikes = find_look_alikes(draft, originals, input);
    /* Two scalars that are equal in just two frames may well be so by chance. */
    bool can_tell = input->varies && (input->size >= MIN_UNVARIED_MATCH || draft->frame_count > 2);
    for (size_t i = 0; can_tell && i < look_alikes->count; i++) {
        const struct channel *earlier = &draft->inputs.items[look_alikes->items[i]];
        if (earlier->fate != FATE_REQUIRED || earlier->size != input->size ||
            !is_part_at(draft, input, earlier, 0, 0))
            continue;
        input->fate = FATE_SAME;
        input->source = look_alikes->items[i];
        if (originals->duplicates++ < MAX_NAMED_DUPLICATES)
            draft_note(draft, "the %zu bytes for %s always equal those for %s, so both are one input",
                       input->size, describe_column(draft, input->column),
                       describe_column(draft, earlier->column));
        return;
    }
    *APPEND(draft->arena, *look_alikes) = INDEX_IN(draft->inputs, input);
}

static void find_feedback(struct draft *draft, struct channel *input)
{
    EACH (output, draft->outputs) {
        size_t offset =
            output->fate == FATE_DROPPED || !input->varies ? NONE : find_part(draft, input, output, 1);
        if (offset != NONE) {
            input->fed_back = true;
            input->source = INDEX_IN(draft->outputs, output);
            input->source_offset = offset;
            return;
        }
    }
}

static void ensure_an_output(struct draft *draft)
{
    struct channel *last = NULL;
    EACH (output, draft->outputs) {
        if (output->fate == FATE_REQUIRED)
            return;
        if (!output->is_witness && (!last || last->fate == FATE_DROPPED ||
                                    (output->fate != FATE_DROPPED && output->column > last->column)))
            last = output;
    }
    if (last)
        last->fate = FATE_REQUIRED;
}

void decide_fates(struct draft *draft)
{
    struct originals originals = {.frame_count = draft->frame_count};
    EACH (input, draft->inputs) {
        draft->has_varying_input |= input->fate != FATE_DROPPED && is_said_to_vary(draft, input);
        originals.frame_count = min_size(originals.frame_count, last_known_frame(draft, input) + 1);
    }
    triage_outputs(draft);
    EACH (input, draft->inputs)
        if (input->fate == FATE_REQUIRED && input->argument == NONE)
            find_round_trip(draft, input);
    demote_returned_outputs(draft);
    ensure_an_output(draft);
    EACH (input, draft->inputs) {
        if (input->fate == FATE_REQUIRED)
            find_duplicate(draft, &originals, input);
        if (input->fate == FATE_REQUIRED && !may_vary(draft, input))
            input->fate = FATE_OPTIONAL;
        if (input->fate == FATE_REQUIRED)
            find_feedback(draft, input);
    }
    if (originals.duplicates > MAX_NAMED_DUPLICATES)
        draft_note(
            draft,
            "the bytes for %zu more places always equal those for another, and are one input with them",
            originals.duplicates - MAX_NAMED_DUPLICATES);
}
