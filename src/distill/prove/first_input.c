#include "distill/prove/prove.h"

#include <string.h>

static bool is_same_place(const struct event *write, const struct event *other)
{
    return other && write->command.target.view == other->command.target.view &&
           memcmp(&write->command.target.box, &other->command.target.box, sizeof(struct box)) == 0;
}

/* Whether the operation, a frame later, gets the first input in the write's place. */
static bool looks_back(const struct frames *frames, const struct candidate *input, const struct event *write,
                       size_t place)
{
    size_t first_input = own_command(input->recorded)->events[0]->command.target.view;
    for (size_t position = 0; position < frames->length; position++) {
        const struct command *now = &frame_operation(frames, 0, position)->command,
                             *next = &frame_operation(frames, 1, position)->command;
        for (size_t operand = 0; frames->places[0][position] == place && operand < operand_count(now);
             operand++)
            if (operand_view(now, operand) == write->command.target.view &&
                operand_view(next, operand) == first_input)
                return true;
    }
    return false;
}

/* An input that came before the first frame, to prime it. A pool hands the same buffers to weights and state
 * as well, so there it must also be used as an input is. */
static bool is_earlier_input(const struct port_plan *plan, const struct candidate *input,
                             const struct event *write, size_t place)
{
    const struct frames *frames = own_frames(plan->candidates->layout->frames, input->recorded);
    size_t uses = 0;
    for (size_t frame = 0; frame < frames->count; frame++)
        uses += is_same_place(write, own_command(input->recorded)->events[frame]);
    if (uses == 0 || write->crossing == CROSSING_CREATION ||
        write->issued > own_command(input->recorded)->events[0]->issued)
        return false;
    if (place >= frames->places[0][0])
        return input_decision(plan, input)->effect != INPUT_OVERWRITTEN &&
               looks_back(frames, input, write, place);
    return uses == frames->count ||
           frames->trace->operations.items[place]->signature ==
               frame_operation(frames, 0, own_command(input->recorded)->position)->signature;
}

/* The write's offset in the input's first bytes, or NONE if it has nothing to do with them. */
static size_t offset_in_input(const struct port_plan *plan, const struct candidate *input,
                              const struct event *write, size_t place)
{
    const struct event *first = own_command(input->recorded)->events[0];
    if (write == first)
        return 0;
    if (!is_distinctive(write->data))
        return NONE;
    if (is_earlier_input(plan, input, write, place))
        return 0;
    const uint8_t *found = memmem(first->data.data, first->data.size, write->data.data, write->data.size);
    return found ? (size_t)(found - first->data.data) : NONE;
}

/* Other bytes that the app has used, since kernels may not bear just any. */
static struct bytes find_stand_in(const struct port_plan *plan, const index_list *inputs,
                                  const struct event *write, size_t place)
{
    EACH (index, *inputs) {
        const struct candidate *input = &plan->candidates->inputs.items[*index];
        bool is_early = place < frame_start(own_frames(plan->candidates->layout->frames, input->recorded), 1);
        size_t offset = is_early ? offset_in_input(plan, input, write, place) : NONE;
        for (size_t frame = 1; offset != NONE && frame <= own_command(input->recorded)->sample; frame++) {
            const struct event *later = own_command(input->recorded)->events[frame];
            if (later && memcmp(later->data.data + offset, write->data.data, write->data.size) != 0)
                return (struct bytes){later->data.data + offset, write->data.size};
        }
    }
    return (struct bytes){0};
}

static replacement_list choose_replacements(struct arena *arena, const struct port_plan *plan)
{
    const struct frames *frames = plan->candidates->layout->frames;
    index_list inputs = {0};
    size_t end = 0;
    ENUMERATE (index, input, plan->candidates->inputs) {
        const struct frame_command *write = own_command(input->recorded);
        bool is_data = brings_new_data(&plan->inputs[frames->timeline ? input_leader(plan, index) : index]);
        if (input->varies && !is_scalar(input) && is_data && write->events[0] && write->sample > 0) {
            *APPEND(arena, inputs) = index;
            end = max_size(end, frame_start(own_frames(frames, input->recorded), 1));
        }
    }
    replacement_list replacements = {0};
    for (size_t place = 0; place < end; place++)
        EACH (write, operation_at(frames->trace, place)->before) {
            struct bytes stand_in = find_stand_in(plan, &inputs, *write, place);
            if (stand_in.data)
                *APPEND(arena, replacements) = (struct replacement){*write, stand_in};
        }
    return replacements;
}

struct comparison {
    struct arena *arena;
    const struct initial_bytes *initial;
    struct leftovers *leftovers;
};

static void compare(void *data, size_t allocation, size_t offset, struct bytes bytes, bool is_journal)
{
    (void)is_journal;
    const struct comparison *comparison = data;
    const uint8_t *then = comparison->initial[allocation].data + offset;
    if (bytes_equal(bytes, (struct bytes){then, bytes.size}))
        return;
    span_set changed = {0}, *all = &comparison->leftovers[allocation].all;
    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.data[i] != then[i])
            spans_extend(comparison->arena, &changed, (struct span){offset + i, offset + i + 1});
    *all = spans_union(comparison->arena, *all, changed);
}

static bool is_uploaded_before_use(const struct layout *layout, const struct candidate *input)
{
    if (is_scalar(input) || input->is_late || !own_command(input->recorded)->events[0])
        return false;
    for (size_t earlier = 0; earlier < input->command; earlier++)
        if (layout->commands.items[earlier].recorded.entry == input->recorded->entry &&
            operation_touches(layout, &layout->commands.items[earlier], input))
            return false;
    return true;
}

/* Whether an entry point that ran earlier names its bytes. */
static bool is_used_by_earlier_entry(const struct layout *layout, const struct candidate *input)
{
    size_t start = own_frames(layout->frames, input->recorded)->places[0][0];
    for (size_t i = 0; layout->frames->timeline && i < layout->commands.count; i++)
        if (own_frames(layout->frames, &layout->commands.items[i].recorded)->places[0][0] < start &&
            operation_touches(layout, &layout->commands.items[i], input))
            return true;
    return false;
}

/* The proof lets any phase begin, but the first frame has the first. */
static void find_uploaded(struct arena *arena, const struct candidates *candidates,
                          struct leftovers *leftovers)
{
    EACH (input, candidates->inputs)
        if (input->varies && is_uploaded_before_use(candidates->layout, input) &&
            !is_used_by_earlier_entry(candidates->layout, input)) {
            struct leftovers *own = &leftovers[input->view.allocation];
            span_set bytes = spans_of(arena, input->span);
            own->uploaded = spans_union(arena, own->uploaded,
                                        input->is_linear ? bytes : spans_common(arena, own->all, bytes));
        }
}

thneed_status check_first_input(struct arena *arena, struct context *context, const struct port_plan *plan,
                                const struct proof *proof, const struct initial_bytes *initial,
                                struct notes *notes, struct leftovers **leftovers)
{
    const struct layout *layout = plan->candidates->layout;
    *leftovers = NEW(arena, struct leftovers, layout->objects.allocations.count);
    replacement_list replacements = {0};
    if (layout->frames->count > 1 && layout->frames->skipped == 0)
        replacements = choose_replacements(arena, plan);
    struct comparison comparison = {arena, initial, *leftovers};
    if (replacements.count)
        TRY(run_setup(context, layout,
                      (struct setup_request){compare, &comparison, .replacements = replacements}));
    find_uploaded(arena, plan->candidates, *leftovers);
    for (size_t i = 0; i < layout->objects.allocations.count; i++)
        if (spans_meet(spans_without(arena, (*leftovers)[i].all, (*leftovers)[i].uploaded),
                       proof->memory[i].live)) {
            add_difference(
                notes, DIFFERENCE_FIRST_INPUT,
                "the app made some of its state or weights from its first input. Replay starts from "
                "the recorded result, whatever its own first input is%s",
                proof->memory[i].may_be_written.count && !proof->memory[i].has_store.count
                    ? ". Each frame may well overwrite that first, but only clang can prove it"
                    : "");
            break;
        }
    return THNEED_OK;
}
