/* Numbers that the user need not supply, since they follow something that replay knows. */
#include "base/messages.h"
#include "distill/ports/ports.h"
#include "graph/fitting.h"

enum { FEWEST_FRESH_FRAMES = 4, FEW_ENTRIES = 8 };

struct deriver {
    struct arena *arena;
    struct port_plan *plan;
    struct port_types types;
    const struct frames *frames;
    bool *is_stale; /* for each frame: whether its pictures are an earlier frame's */

    index_list roots; /* inputs that others may follow */
};

/* An app that shows a few pictures over and over repeats its numbers too, whatever they come from. */
static void find_stale_frames(struct deriver *deriver)
{
    const struct port_plan *plan = deriver->plan;
    struct table seen = {0};
    for (size_t frame = 0; frame < deriver->frames->count; frame++) {
        uint64_t hash = 0;
        ENUMERATE (index, input, plan->candidates->inputs)
            if (!is_scalar(input) && input->size > sizeof(uint64_t) && input->varies &&
                brings_new_data(&plan->inputs[index]) && is_present(plan, &plan->inputs[index], frame))
                hash = HASH_OBJECT(hash, input->values[frame].data);
        deriver->is_stale[frame] = hash && table_get(&seen, hash) != NONE;
        table_set(&seen, deriver->arena, hash, 0);
    }
}

/* x has a number for each frame, or NONE where that is not known. */
static bool fit(const struct deriver *deriver, size_t index, const size_t *x, struct fitting fitting,
                struct formula *formula)
{
    const struct candidate *input = &deriver->plan->candidates->inputs.items[index];
    struct arena scratch = {.exhausted = exit_out_of_memory};
    fitting.type = deriver->types.inputs[index];
    fitting.is_size = is_field(input);
    fitting.must_equal |= !fitting.x_counts && fitting.type >= THNEED_TYPE_FLOAT16;
    for (size_t frame = 0; frame < deriver->frames->count; frame++)
        if (is_present(deriver->plan, &deriver->plan->inputs[index], frame) && x[frame] != NONE)
            *APPEND(&scratch, fitting.samples) = (struct sample){(int64_t)x[frame], input->values[frame]};
    fitting.room = NEW(&scratch, struct point, fitting.samples.count);
    if (is_field(input) && input->field.field == FIELD_GLOBAL)
        fitting.group = candidate_sample(input)->command.launch.local[input->field.axis];
    bool fits = fit_formula(&fitting, formula);
    arena_free(&scratch);
    return fits;
}

static bool follows_port(const struct deriver *deriver, size_t index, const struct candidate *port,
                         struct formula source, size_t *x)
{
    for (size_t frame = 0; frame < deriver->frames->count; frame++)
        x[frame] = port->values[frame].data
                       ? number_in(port->values[frame].data + source.offset, source.width)
                       : NONE;
    struct formula *formula = &deriver->plan->inputs[index].formula, found;
    if (!fit(deriver, index, x, (struct fitting){0}, &found))
        return false;
    /* A division would have to know the number's sign. */
    if (source.kind == FORMULA_OF_OUTPUT && found.divisor > 1 &&
        !is_field(&deriver->plan->candidates->inputs.items[index]))
        return false;
    *formula = found;
    formula->kind = source.kind;
    formula->source = source.source;
    formula->offset = source.offset;
    formula->width = source.width;
    return true;
}

static bool follows_an_output(const struct deriver *deriver, size_t index, size_t *x)
{
    const struct port_plan *plan = deriver->plan;
    const struct candidate *input = &plan->candidates->inputs.items[index];
    for (size_t source = plan->candidates->outputs.count; input->size <= sizeof(uint64_t) && source-- > 0;) {
        const struct candidate *output = &plan->candidates->outputs.items[source];
        if (!has_own_port(&plan->outputs[source]) || output->has_length ||
            output->size > SMALL_TRANSFER_SIZE || output->command >= input->command ||
            !host_saw_before(output, input->recorded) ||
            !comes_with(plan, &plan->inputs[index], &plan->outputs[source]))
            continue;
        size_t width = min_size(
            is_field(input) ? max_size(thneed_type_size(deriver->types.outputs[source]), sizeof(uint32_t))
                            : input->size,
            output->size);
        for (size_t offset = 0; offset + width <= output->size; offset += width)
            if (follows_port(deriver, index, output,
                             (struct formula){FORMULA_OF_OUTPUT, source, offset, .width = width}, x))
                return true;
    }
    return false;
}

/* A scalar that follows another input stays an input, which costs the user little and is never wrong. */
static bool follows_an_input(const struct deriver *deriver, size_t index, size_t *x)
{
    const struct port_plan *plan = deriver->plan;
    const struct candidate *input = &plan->candidates->inputs.items[index];
    EACH (root, deriver->roots) {
        const struct candidate *source = &plan->candidates->inputs.items[*root];
        if ((is_field(input) || plan->inputs[*root].formula.kind) &&
            comes_with(plan, &plan->inputs[index], &plan->inputs[*root]) &&
            follows_port(deriver, index, source,
                         (struct formula){FORMULA_OF_INPUT, *root, .width = source->size}, x))
            return true;
    }
    return false;
}

/* False if the frames that were only watched leave it open. */
static bool count_frames(const struct frames *frames, entry_set counts, entry_set restarts, size_t *x)
{
    const struct timeline *timeline = frames->timeline;
    for (size_t frame = 0, number = 0, count = 0; frame < frames->count; frame++) {
        for (; timeline && number < timeline->history.count && number <= timeline->numbers[frame]; number++) {
            x[frame] = timeline->history.items[number] & restarts ? 0 : count;
            count = x[frame] + ((timeline->history.items[number] & counts) != 0);
        }
        if (!timeline)
            x[frame] = frame_number(frames, frame) - frames->skipped;
    }
    return !timeline || timeline->history.count;
}

static bool follows_clock(const struct deriver *deriver, size_t index, entry_set counts, entry_set restarts,
                          size_t *x)
{
    struct formula found;
    if (!count_frames(deriver->frames, counts, restarts, x) ||
        !fit(deriver, index, x, (struct fitting){.x_counts = true}, &found))
        return false;
    found.kind = FORMULA_COUNTER;
    found.counts = counts;
    found.restarts = restarts;
    deriver->plan->inputs[index].formula = found;
    return true;
}

static bool counts(const struct deriver *deriver, size_t index, size_t *x)
{
    const struct port_decision *decision = &deriver->plan->inputs[index];
    size_t fresh = 0, stale = 0,
           entries = deriver->frames->timeline ? deriver->frames->timeline->entries.count : 1;
    for (size_t frame = 0; frame < deriver->frames->count; frame++)
        if (is_present(deriver->plan, decision, frame))
            ++*(deriver->is_stale[frame] ? &stale : &fresh);
    entry_set all = ALL_ENTRIES >> (MAX_ENTRIES - entries);
    for (size_t restart = 0; restart <= (entries > 1 ? entries : 0); restart++)
        for (size_t other = 0; other < (entries == 1             ? 1
                                        : entries <= FEW_ENTRIES ? entries + 2
                                                                 : 2);
             other++) {
            entry_set counted = other == 1 ? all : decision->entries | (other ? ENTRY_FLAG(other - 2) : 0);
            if (!follows_clock(deriver, index, counted, restart ? ENTRY_FLAG(restart - 1) : 0, x))
                continue;
            /* Nothing that repeats gives a number that never does. */
            const struct formula *formula = &decision->formula;
            bool never_repeats =
                !formula->later.size && !formula->modulo && !formula->restarts && formula->divisor == 1;
            if (fresh + (never_repeats ? stale : 0) >= FEWEST_FRESH_FRAMES + formula->modulo)
                return true;
            deriver->plan->inputs[index].formula = (struct formula){0};
        }
    return false;
}

/* Scalars and uploads before sizes, and of those the one that changes least, since others are its multiples.
 */
static struct placed_event *order_numbers(const struct deriver *deriver)
{
    const candidate_list *inputs = &deriver->plan->candidates->inputs;
    struct placed_event *order = NEW(deriver->arena, struct placed_event, inputs->count);
    ENUMERATE (index, input, *inputs) {
        uint64_t low = UINT32_MAX, high = 0;
        for (size_t frame = 0; frame < deriver->frames->count; frame++) {
            uint64_t number = (uint32_t)number_in(input->values[frame].data, input->size);
            low = number < low ? number : low;
            high = number > high ? number : high;
        }
        enum { PART = 1 << 15 };
        size_t range = high - low < deriver->frames->count / 2 ? PART - 1 : min_size(high - low, PART - 1);
        order[index] = (struct placed_event){
            ((size_t)is_field(input) * PART + range) * PART + min_size(low, PART - 1), .index = index};
    }
    sort_events(deriver->arena, order, inputs->count);
    return order;
}

/* A number that only goes back to the device is no output, but the length of a list is. */
static void demote_outputs(const struct port_plan *plan)
{
    ENUMERATE (source, output, plan->candidates->outputs) {
        size_t used = 0, required = 0;
        bool gives_length = false;
        ENUMERATE (index, input, plan->candidates->inputs) {
            const struct formula *formula = &plan->inputs[input_leader(plan, index)].formula;
            if (formula->kind != FORMULA_OF_OUTPUT || formula->source != source)
                continue;
            used |= (((size_t)1 << formula->width) - 1) << min_size(formula->offset, 32);
            gives_length |= (is_field(input) && candidate_sample(input)->command.operation == OP_READ) ||
                            input->recorded->entry != output->recorded->entry;
        }
        for (size_t i = 0; used && i < plan->candidates->outputs.count; i++)
            required += plan->outputs[i].use == PORT_REQUIRED;
        if (!gives_length && required > 1 && (size_t)__builtin_popcountll(used) == output->size)
            plan->outputs[source].use = PORT_OPTIONAL;
    }
}

thneed_status find_formulas(struct arena *arena, struct port_plan *plan, struct port_types types)
{
    enum { MOST_ROOTS = 16 };
    const struct frames *frames = plan->candidates->layout->frames;
    struct deriver deriver = {arena, plan, types, frames, .is_stale = NEW(arena, bool, frames->count)};
    find_stale_frames(&deriver);
    const struct placed_event *order = order_numbers(&deriver);
    size_t *x = NEW(arena, size_t, frames->count);
    for (size_t i = 0; i < plan->candidates->inputs.count; i++) {
        size_t index = order[i].index;
        const struct candidate *input = &plan->candidates->inputs.items[index];
        struct port_decision *decision = &plan->inputs[index];
        if (!brings_new_data(decision) || !input->varies || input->is_late ||
            (!is_scalar(input) && input->size > sizeof(uint64_t)))
            continue;
        /* An upload may be an index, of which no kernel's code tells how far it can go. */
        if (is_scalar(input) && (follows_an_output(&deriver, index, x) ||
                                 follows_an_input(&deriver, index, x) || counts(&deriver, index, x)))
            decision->use = PORT_OPTIONAL;
        else if (is_field(input))
            return FAIL(THNEED_ERROR_UNSUPPORTED,
                        "the app's frames never repeat: a size or an offset at %s changes, and follows no "
                        "counter, input or count that was read. Try input of one size",
                        describe_candidate(plan->candidates, input).text);
        const struct formula *formula = &decision->formula;
        if (formula->kind <= FORMULA_COUNTER && !formula->later.size && !formula->modulo &&
            input->size <= sizeof(uint64_t) && types.inputs[index] < THNEED_TYPE_FLOAT16 &&
            deriver.roots.count < MOST_ROOTS)
            *APPEND(arena, deriver.roots) = index;
    }
    demote_outputs(plan);
    return THNEED_OK;
}

bool gives_a_number(const struct port_plan *plan, size_t output)
{
    for (size_t i = 0; i < plan->candidates->inputs.count; i++)
        if (plan->inputs[i].formula.kind == FORMULA_OF_OUTPUT && plan->inputs[i].formula.source == output)
            return true;
    return false;
}
