#include "distill/ports/ports.h"

#include <string.h>

enum { MAX_OFFSETS_TRIED = 4096, MAX_NAMED_DUPLICATES = 3 };

struct decider {
    const struct candidates *candidates;
    size_t frame_count;
    struct port_evidence evidence;
    bool has_varying_input; /* among those that are used */
    struct port_plan plan;
    struct notes *notes;
};

static bool is_known_to_vary(const struct candidate *input)
{
    for (size_t frame = 0; !is_scalar(input) && frame <= input->recorded->sample; frame++)
        if (input->recorded->events[frame] && input->recorded->events[frame]->stated == STATED_INPUT)
            return true;
    return input->varies;
}

/* Whether the input's bytes may differ in frames to come. Where nothing was seen to vary, any may. */
static bool may_vary(const struct decider *decider, const struct candidate *input)
{
    if (own_frames(decider->candidates->layout->frames, input->recorded)->count == 1)
        return is_scalar(input) || is_guessed_input(candidate_sample(input));
    return is_known_to_vary(input) ||
           (!decider->has_varying_input && candidate_sample(input)->stated != STATED_WEIGHT);
}

static const struct port_decision *decision_on(const struct decider *decider,
                                               const struct candidate *candidate)
{
    const candidate_list *inputs = &decider->candidates->inputs;
    bool is_input = is_scalar(candidate) || is_write(candidate->recorded);
    return is_input ? &decider->plan.inputs[INDEX_IN(*inputs, candidate)]
                    : &decider->plan.outputs[INDEX_IN(decider->candidates->outputs, candidate)];
}

/* The recording lacks a late write's last values, which no frame used. */
static size_t last_known_frame(const struct decider *decider, const struct candidate *candidate)
{
    size_t frame = candidate->is_late ? candidate->recorded->sample : decider->frame_count - 1;
    while (!is_present(&decider->plan, decision_on(decider, candidate), frame))
        frame--;
    return frame;
}

/* In that frame or, with a lag of 1, in the latest before it that has the port. NULL if there is none. */
static const uint8_t *value_in(const struct decider *decider, const struct candidate *candidate, size_t frame,
                               size_t lag)
{
    const struct port_decision *decision = decision_on(decider, candidate);
    const struct frames *frames = decider->candidates->layout->frames;
    bool follows_gap = lag && frame > 0 && frame_number(frames, frame) > frame_number(frames, frame - 1) + 1;
    if (follows_gap)
        return NULL;
    while (lag && frame-- > 0 && !is_present(&decider->plan, decision, frame))
        continue;
    return frame != NONE && is_present(&decider->plan, decision, frame) ? candidate->values[frame].data
                                                                        : NULL;
}

/* The frame from which on the part is the whole's bytes at an offset, with that lag. */
static size_t find_first_match(const struct decider *decider, const struct candidate *part,
                               const struct candidate *whole, size_t offset, size_t lag)
{
    if (add_sizes(offset, part->size) > whole->size)
        return NONE;
    for (size_t frame = last_known_frame(decider, part) + 1; frame-- > 0;) {
        const uint8_t *one = value_in(decider, part, frame, 0),
                      *other = one ? value_in(decider, whole, frame, lag) : NULL;
        if (one && other &&
            (lag || can_be_compared(part->recorded->events[frame], whole->recorded->events[frame])) &&
            memcmp(one, other + offset, part->size) != 0)
            return frame + 1;
    }
    return 0;
}

static bool is_part_at(const struct decider *decider, const struct candidate *part,
                       const struct candidate *whole, size_t offset)
{
    return find_first_match(decider, part, whole, offset, 0) == 0;
}

/* The offset, or NONE. Bytes that never vary could be equal by chance. The frames before `from` need not
 * match. */
static size_t find_part(const struct decider *decider, const struct candidate *input,
                        const struct candidate *output, size_t lag, size_t from)
{
    size_t last = last_known_frame(decider, input);
    struct bytes needle = input->values[last];
    const uint8_t *start = value_in(decider, output, last, lag), *at = start;
    if (!start || output->has_length || (!is_distinctive(needle) && (!input->varies || last == lag)))
        return NONE;
    if (!input->varies && !may_vary(decider, input))
        return NONE;
    for (size_t tried = 0; tried < MAX_OFFSETS_TRIED &&
                           (at = memmem(at, output->size - (size_t)(at - start), needle.data, needle.size));
         tried++, at++)
        if (find_first_match(decider, input, output, (size_t)(at - start), lag) <= from &&
            (needle.size >= 4 || needle.size == output->size))
            return (size_t)(at - start);
    return NONE;
}

/* Outputs */

static bool uploads_into(const struct decider *decider, const struct candidate *input,
                         const struct candidate *output)
{
    return !is_scalar(input) && input_decision(&decider->plan, input)->use != PORT_DROPPED &&
           input->view.allocation == output->view.allocation && spans_overlap(input->span, output->span);
}

/* The app reads back what it has just uploaded there. */
static bool is_echo(const struct decider *decider, const struct candidate *output)
{
    EACH (input, decider->candidates->inputs) {
        size_t first_store =
            decider->evidence.uploads[INDEX_IN(decider->candidates->inputs, input)].first_store;
        if (input->command > output->command || input->recorded->entry != output->recorded->entry ||
            !uploads_into(decider, input, output) || first_store <= output->recorded->position)
            continue;
        size_t offset =
            input->is_linear && output->is_linear ? output->box.origin[0] - input->box.origin[0] : 0;
        /* A flag that is cleared in every frame, and rarely set, is an output all the same. */
        if (may_vary(decider, input) && is_part_at(decider, output, input, offset))
            return true;
    }
    return false;
}

static bool holds_state(const struct decider *decider, const struct candidate *output)
{
    EACH (range, decider->evidence.allocations[output->view.allocation].ranges)
        if (range->role == ROLE_STATE && spans_overlap(output->span, range_span(range)))
            return true;
    return false;
}

/* The host had these bytes within reach, but nothing says that it wanted them. */
static bool is_incidental(const struct decider *decider, const struct candidate *output)
{
    const struct candidates *candidates = decider->candidates;
    const struct layout *layout = candidates->layout;
    enum crossing crossing = candidate_sample(output)->crossing;
    if (crossing < CROSSING_MAP)
        return false;
    if (crossing == CROSSING_WRITE_MAP ||
        decider->evidence.is_passed_on[INDEX_IN(candidates->outputs, output)] ||
        (crossing == CROSSING_SHARED && holds_state(decider, output)))
        return true;
    for (size_t later = output->command; later < layout->commands.count; later++)
        if (layout->commands.items[later].recorded.entry == output->recorded->entry &&
            operation_touches(layout, &layout->commands.items[later], output))
            return true;
    EACH (input, candidates->inputs)
        if (crossing == CROSSING_MAP && uploads_into(decider, input, output) &&
            candidate_sample(input)->crossing == crossing)
            return true;
    return false;
}

/* With one frame to go by, a read-back that launches follow is taken for a check that the app makes once. */
static bool is_guessed_check(const struct layout *layout, const struct candidate *output)
{
    for (size_t later = output->command; layout->frames->count == 1 && later < layout->commands.count;
         later++) {
        const struct frame_command *command = &layout->commands.items[later].recorded;
        if (command_sample(command)->command.operation == OP_LAUNCH && host_saw_before(output, command))
            return true;
    }
    return false;
}

static enum port_use classify_output(const struct decider *decider, const struct candidate *output)
{
    if (is_preview(output))
        return PORT_DROPPED;
    if (is_echo(decider, output))
        return candidate_sample(output)->crossing == CROSSING_CALL ? PORT_OPTIONAL : PORT_DROPPED;
    return is_incidental(decider, output) || is_guessed_check(decider->candidates->layout, output)
               ? PORT_OPTIONAL
               : PORT_REQUIRED;
}

/* A read-back that only returns to the device is no output. */
static void demote_returned_outputs(struct arena *arena, struct port_plan *plan)
{
    const struct candidates *candidates = plan->candidates;
    size_t *returned = NEW(arena, size_t, candidates->outputs.count);
    EACH (input, candidates->inputs)
        EACH (part, input_decision(plan, input)->parts)
            if (part->kind == FROM_OUTPUT &&
                candidates->outputs.items[part->source].recorded->entry == input->recorded->entry)
                returned[part->source] += span_size(part->span);
    for (size_t i = 0; i < candidates->outputs.count; i++)
        if (returned[i] >= candidates->outputs.items[i].size && plan->outputs[i].use == PORT_REQUIRED)
            plan->outputs[i].use = PORT_OPTIONAL;
}

static void ensure_an_output(struct port_plan *plan)
{
    const struct candidate *last = NULL;
    EACH (output, plan->candidates->outputs) {
        enum port_use use = output_use(plan, output);
        if (use == PORT_REQUIRED)
            return;
        if (!is_preview(output) && (!last || output_use(plan, last) == PORT_DROPPED ||
                                    (use != PORT_DROPPED && output->command > last->command)))
            last = output;
    }
    if (last)
        plan->outputs[INDEX_IN(plan->candidates->outputs, last)].use = PORT_REQUIRED;
}

/* Inputs */

static moved_part_list find_round_trip(struct arena *arena, const struct decider *decider,
                                       const struct candidate *input)
{
    const struct candidates *candidates = decider->candidates;
    moved_part_list parts = {0};
    for (size_t index = candidates->outputs.count; index-- > 0 && !parts.count;) {
        const struct candidate *output = &candidates->outputs.items[index];
        if (is_preview(output) || output->command > input->command ||
            !host_saw_before(output, input->recorded) ||
            !comes_with(&decider->plan, decision_on(decider, input), decision_on(decider, output)))
            continue;
        size_t offset = find_part(decider, input, output, 0, 0);
        if (offset != NONE)
            *APPEND(arena, parts) = (struct moved_part){FROM_OUTPUT, index, offset, {0, input->size}};
    }
    return parts;
}

/* A first frame may take a part of its picture for a reference. */
static moved_part_list find_in_other_input(struct arena *arena, const struct decider *decider,
                                           const struct candidate *input)
{
    moved_part_list parts = {0};
    ENUMERATE (index, other, decider->candidates->inputs) {
        bool may_hold_it = input->recorded->in_entry && input->recorded->in_entry->sample == 0 &&
                           !parts.count && other->recorded->entry == input->recorded->entry &&
                           other->size > input->size && decider->plan.inputs[index].use == PORT_REQUIRED &&
                           is_distinctive(input->values[input->recorded->sample]);
        size_t offset = may_hold_it ? find_part(decider, input, other, 0, 0) : NONE;
        if (offset != NONE)
            *APPEND(arena, parts) = (struct moved_part){FROM_INPUT, index, offset, {0, input->size}};
    }
    return parts;
}

static void find_moves(struct arena *arena, const struct decider *decider, size_t index)
{
    const struct candidates *candidates = decider->candidates;
    const struct candidate *input = &candidates->inputs.items[index];
    struct port_decision *decision = &decider->plan.inputs[index];
    if ((decision->parts = find_round_trip(arena, decider, input)).count)
        add_remark(
            decider->notes,
            "the %zu bytes read back after %s and uploaded again unchanged are copied on the device",
            input->size,
            describe_candidate(candidates, &candidates->outputs.items[decision->parts.items[0].source]).text);
    else if ((decision->parts = find_moved_parts(arena, &decider->plan, index)).count)
        add_remark(
            decider->notes,
            "the %zu bytes for %s are only pieced together by the host, and so are copied on the device",
            input->size, describe_candidate(candidates, input).text);
    else
        decision->parts = find_in_other_input(arena, decider, input);
    decision->use = decision->parts.count ? PORT_DEVICE_COPY : decision->use;
}

/* A token is taken from a prompt at first. It must then have come back for a few frames. */
static void find_feedback(const struct decider *decider, const struct candidate *input,
                          struct port_decision *decision)
{
    enum { FRAMES_AFTER_A_PROMPT = 4 };
    size_t last = last_known_frame(decider, input);
    bool is_token = input->size <= sizeof(uint64_t) && last >= FRAMES_AFTER_A_PROMPT;
    for (size_t index = 0; input->varies && !is_field(input) && index < decider->candidates->outputs.count;
         index++) {
        const struct candidate *output = &decider->candidates->outputs.items[index];
        enum port_use use = output_use(&decider->plan, output);
        size_t offset =
            use == PORT_DROPPED || use == PORT_DUPLICATE
                ? NONE
                : find_part(decider, input, output, 1, is_token ? last + 1 - FRAMES_AFTER_A_PROMPT : 0);
        if (offset == NONE)
            continue;
        decision->fed_back = true;
        decision->source = index;
        decision->source_offset = offset;
        decision->prompted =
            find_first_match(decider, input, output, offset, 1) > 0 ||
            (is_token && value_in(decider, input, 0, 0) && !bytes_all_equal(input->values[0], 0));
        return;
    }
}

static size_t count_frames_with(const struct decider *decider, const struct port_decision *decision)
{
    size_t count = 0;
    for (size_t frame = 0; frame < decider->frame_count; frame++)
        count += is_present(&decider->plan, decision, frame);
    return count;
}

/* The required inputs so far, in lists of those that are equal in the frames that all inputs have. */
struct originals {
    struct arena *arena;
    size_t frame_count;
    struct table list_by_hash;
    LIST(index_list) lists;
    size_t duplicates;
};

static index_list *find_look_alikes(struct originals *originals, const struct candidate *input)
{
    uint64_t hash = input->size;
    for (size_t frame = 0; frame < originals->frame_count; frame++)
        hash = hash_bytes(hash, (struct bytes){input->values[frame].data, input->size});
    size_t index = table_get(&originals->list_by_hash, hash);
    if (index != NONE)
        return &originals->lists.items[index];
    table_set(&originals->list_by_hash, originals->arena, hash, originals->lists.count);
    return APPEND(originals->arena, originals->lists);
}

static void find_duplicate(const struct decider *decider, struct originals *originals,
                           const struct candidate *input, struct port_decision *decision)
{
    const struct candidates *candidates = decider->candidates;
    index_list *look_alikes = find_look_alikes(originals, input);
    /* Two scalars that are equal in just two frames may well be so by chance. */
    bool can_tell =
        input->varies && (input->size >= MIN_DISTINCTIVE_SIZE || count_frames_with(decider, decision) > 2);
    for (size_t i = 0; can_tell && i < look_alikes->count; i++) {
        const struct candidate *earlier = &candidates->inputs.items[look_alikes->items[i]];
        if (input_decision(&decider->plan, earlier)->use != PORT_REQUIRED || earlier->size != input->size ||
            is_field(earlier) > is_field(input) ||
            !comes_with(&decider->plan, decision, decision_on(decider, earlier)) ||
            !is_part_at(decider, input, earlier, 0))
            continue;
        decision->use = PORT_DUPLICATE;
        decision->source = look_alikes->items[i];
        if (!is_field(input) && originals->duplicates++ < MAX_NAMED_DUPLICATES)
            add_remark(decider->notes,
                       "the %zu bytes for %s always equal those for %s, so both are one input", input->size,
                       describe_candidate(candidates, input).text,
                       describe_candidate(candidates, earlier).text);
        return;
    }
    *APPEND(originals->arena, *look_alikes) = INDEX_IN(candidates->inputs, input);
}

static void classify_required_inputs(struct arena *arena, struct decider *decider)
{
    const candidate_list *inputs = &decider->candidates->inputs;
    struct originals originals = {
        arena, .frame_count = decider->candidates->layout->frames->timeline ? 0 : decider->frame_count};
    /* Of two that are equal, the one that more frames have gets the port. */
    struct placed_event *order = NEW(arena, struct placed_event, inputs->count);
    ENUMERATE (index, input, *inputs) {
        originals.frame_count = min_size(originals.frame_count, last_known_frame(decider, input) + 1);
        order[index] = (struct placed_event){
            decider->frame_count - count_frames_with(decider, &decider->plan.inputs[index]), .index = index};
    }
    sort_events(arena, order, inputs->count);
    for (size_t i = 0; i < inputs->count; i++) {
        const struct candidate *input = &inputs->items[order[i].index];
        struct port_decision *decision = &decider->plan.inputs[order[i].index];
        if (decision->use == PORT_REQUIRED)
            find_duplicate(decider, &originals, input, decision);
        if (decision->use == PORT_REQUIRED && !may_vary(decider, input))
            decision->use = PORT_OPTIONAL;
        if (decision->use == PORT_REQUIRED)
            find_feedback(decider, input, decision);
    }
    if (originals.duplicates > MAX_NAMED_DUPLICATES)
        add_remark(
            decider->notes,
            "the bytes for %zu more places always equal those for another, and are one input with them",
            originals.duplicates - MAX_NAMED_DUPLICATES);
}

/* A run cannot show that an upload is never used, or never overwritten. */
static enum input_effect confirm_effect(enum input_effect observed, struct upload_proof proof)
{
    bool is_doubtful = observed == INPUT_UNUSED ? proof.may_be_used
                                                : observed == INPUT_PRESERVED && proof.first_store != NONE;
    return is_doubtful ? INPUT_OVERWRITTEN : observed;
}

struct port_plan decide_ports(struct arena *arena, const struct candidates *candidates,
                              struct port_evidence evidence, struct notes *notes)
{
    struct decider decider = {candidates, candidates->layout->frames->count, evidence,
                              .plan = require_all(arena, candidates), .notes = notes};
    struct port_plan *plan = &decider.plan;
    ENUMERATE (i, input, candidates->inputs) {
        plan->inputs[i].effect = confirm_effect(evidence.effects[i], evidence.uploads[i]);
        if (plan->inputs[i].effect != INPUT_UNUSED) {
            decider.has_varying_input |= is_known_to_vary(input);
            continue;
        }
        plan->inputs[i].use = PORT_DROPPED;
        add_remark(notes,
                   "the %zu bytes uploaded for %s are overwritten before any use, so they are no input",
                   input->size, describe_candidate(candidates, input).text);
    }
    for (size_t i = 0; i < candidates->outputs.count; i++)
        plan->outputs[i].use = classify_output(&decider, &candidates->outputs.items[i]);
    for (size_t i = 0; i < candidates->inputs.count; i++)
        if (plan->inputs[i].use == PORT_REQUIRED && !is_scalar(&candidates->inputs.items[i]))
            find_moves(arena, &decider, i);
    demote_returned_outputs(arena, plan);
    ensure_an_output(plan);
    share_ports(plan);
    classify_required_inputs(arena, &decider);
    return *plan;
}
