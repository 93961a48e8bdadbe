/* An upload that the host only pieces together: from what it has read, what it was given, and what it
 * uploaded the last time. */
#include "distill/ports/ports.h"

#include <string.h>

enum { WORD = 4, MOST_PARTS = 256, PLACES_TRIED = 64 };

struct piecer {
    const struct port_plan *plan;
    const struct candidate *input;
    index_list frames; /* that have the input */
    bool *follows_on;  /* for each of those, whether it and the one before have their own bytes */
};

/* NULL if there is none for the input's nth frame. */
static const uint8_t *source_bytes(const struct piecer *piecer, const struct moved_part *part, size_t nth)
{
    const struct candidates *candidates = piecer->plan->candidates;
    const size_t *frame = &piecer->frames.items[nth];
    if (part->kind == FROM_LAST_TIME)
        return piecer->follows_on[nth] ? piecer->input->values[frame[-1]].data : NULL;
    const struct candidate *source =
        &(part->kind == FROM_OUTPUT ? candidates->outputs : candidates->inputs).items[part->source];
    return can_be_compared(source->recorded->events[*frame], piecer->input->recorded->events[*frame])
               ? source->values[*frame].data
               : NULL;
}

/* How far the part goes on in every frame, in whole words or to the end. */
static size_t measure(const struct piecer *piecer, const struct moved_part *part, size_t source_size)
{
    size_t most = min_size(piecer->input->size - part->span.start, source_size - part->source_offset),
           size = most;
    for (size_t nth = piecer->frames.count; nth-- > 0 && size > 0;) {
        const uint8_t *source = source_bytes(piecer, part, nth),
                      *own = piecer->input->values[piecer->frames.items[nth]].data;
        size_t same = 0;
        while (source && same < size && own[part->span.start + same] == source[part->source_offset + same])
            same++;
        size = !source || same == most ? size : same - same % WORD;
    }
    return size;
}

static void try_source(const struct piecer *piecer, struct moved_part part, size_t source_size,
                       struct moved_part *best)
{
    size_t last = piecer->frames.count - 1;
    while (last > 1 && !piecer->follows_on[last])
        last--;
    size_t needle_size = min_size(piecer->input->size - part.span.start, WORD);
    const uint8_t *start = source_bytes(piecer, &part, last), *at = start;
    const uint8_t *needle = piecer->input->values[piecer->frames.items[last]].data + part.span.start;
    for (size_t tried = 0; at && tried < PLACES_TRIED; tried++, at++) {
        /* A constant is where it was the last time. */
        bool is_in_place = tried == 0 && part.kind == FROM_LAST_TIME;
        at = is_in_place ? start + part.span.start
                         : memmem(at, source_size - (size_t)(at - start), needle, needle_size);
        if (!at)
            return;
        part.source_offset = (size_t)(at - start);
        part.span.end = part.span.start + measure(piecer, &part, source_size);
        *best = part.span.end > best->span.end ? part : *best;
        at = is_in_place ? start - 1 : at;
    }
}

static struct moved_part find_part_at(const struct piecer *piecer, const struct port_decision *decision,
                                      size_t offset)
{
    const struct port_plan *plan = piecer->plan;
    const struct candidate *input = piecer->input;
    struct moved_part best = {.span = {offset, offset}};
    ENUMERATE (index, output, plan->candidates->outputs)
        if (!is_preview(output) && !output->has_length && output->command < input->command &&
            host_saw_before(output, input->recorded) && comes_with(plan, decision, &plan->outputs[index]) &&
            plan->outputs[index].use != PORT_DUPLICATE)
            try_source(piecer, (struct moved_part){FROM_OUTPUT, index, .span.start = offset}, output->size,
                       &best);
    ENUMERATE (index, other, plan->candidates->inputs)
        if (plan->inputs[index].use == PORT_REQUIRED && other->varies && !is_scalar(other) &&
            other->command < input->command && other->recorded->entry == input->recorded->entry)
            try_source(piecer, (struct moved_part){FROM_INPUT, index, .span.start = offset}, other->size,
                       &best);
    try_source(piecer, (struct moved_part){FROM_LAST_TIME, .span.start = offset}, input->size, &best);
    return best;
}

/* The first frame has no last time, and the app may have put a copy of its first picture there. */
static bool begins_with_data(const struct piecer *piecer, const struct moved_part *part)
{
    size_t first = piecer->frames.items[0];
    struct bytes own = {piecer->input->values[first].data + part->span.start, span_size(part->span)};
    const candidate_list *sides[] = {&piecer->plan->candidates->inputs, &piecer->plan->candidates->outputs};
    for (size_t side = 0; part->kind == FROM_LAST_TIME && is_distinctive(own) && side < COUNT_OF(sides);
         side++)
        EACH (other, *sides[side])
            if (other != piecer->input && other->varies && other->values[first].data &&
                memmem(other->values[first].data, other->size, own.data, MIN_DISTINCTIVE_SIZE))
                return true;
    return false;
}

moved_part_list find_moved_parts(struct arena *arena, const struct port_plan *plan, size_t index)
{
    enum { FEWEST_FRAMES = 3 };
    const struct frames *frames = plan->candidates->layout->frames;
    struct piecer piecer = {plan, .input = &plan->candidates->inputs.items[index]};
    const struct candidate *input = piecer.input;
    for (size_t frame = 0; frame < frames->count; frame++)
        if (is_present(plan, &plan->inputs[index], frame))
            *APPEND(arena, piecer.frames) = frame;
    bool follows_a_read = false, has_output = false;
    EACH (output, plan->candidates->outputs)
        follows_a_read |= output->command < input->command && host_saw_before(output, input->recorded);
    if (!follows_a_read || plan->candidates->layout->offsets_vary || !input->is_linear || !input->varies ||
        input->is_late || piecer.frames.count < FEWEST_FRAMES ||
        count_events(input->recorded) < own_frames(frames, input->recorded)->count)
        return (moved_part_list){0};
    piecer.follows_on = NEW(arena, bool, piecer.frames.count);
    for (size_t nth = 1; nth < piecer.frames.count; nth++)
        piecer.follows_on[nth] = !has_stand_ins(frames, piecer.frames.items[nth - 1]) &&
                                 !has_stand_ins(frames, piecer.frames.items[nth]);
    moved_part_list parts = {0};
    for (size_t offset = 0; offset < input->size; offset = LAST(parts).span.end) {
        struct moved_part part = find_part_at(&piecer, &plan->inputs[index], offset);
        if (span_size(part.span) < WORD || parts.count == MOST_PARTS || begins_with_data(&piecer, &part))
            return (moved_part_list){0};
        has_output |= part.kind == FROM_OUTPUT;
        *APPEND(arena, parts) = part;
    }
    return has_output ? parts : (moved_part_list){0};
}
