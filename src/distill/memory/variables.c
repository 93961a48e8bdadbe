#include "distill/memory/memory.h"

enum { SAFE_ALIGNMENT = 4096 }; /* of a sub-buffer, on any device */

size_t variable_root(const struct frames *frames, const struct variable *variable, size_t frame)
{
    return view_in_frame(frames, frame, variable->position, variable->operand)->allocation;
}

size_t variable_drift(const struct frames *frames, const struct variable *variable, size_t frame)
{
    if (!variable->drifts)
        return 0;
    return view_in_frame(frames, frame, variable->position, variable->operand)->offset -
           view_in_frame(frames, frames->count - 1, variable->position, variable->operand)->offset;
}

/* For bytes of a root that an operand names, or a transfer that is attached to it. */
static struct variable_span locate(const struct variables *variables, size_t frame, size_t position,
                                   size_t operand, size_t root, struct span span)
{
    size_t index =
        is_in_fixed_roots(variables->phases, position, operand) ? table_get(&variables->by_root, root) : NONE;
    index = index == NONE ? variables->by_operand[position][operand] : index;
    size_t drift = variable_drift(variables->frames, &variables->list.items[index], frame);
    return (struct variable_span){index, {span.start - drift, span.end - drift}};
}

struct variable_span operand_in_frame(const struct variables *variables, size_t frame, size_t position,
                                      size_t operand)
{
    const struct view *view = view_in_frame(variables->frames, frame, position, operand);
    size_t size = 0; /* a pool may hand out objects of several sizes for one use */
    for (size_t other = 0; other < variables->frames->count; other++)
        size = max_size(size, view_in_frame(variables->frames, other, position, operand)->size);
    return locate(variables, frame, position, operand, view->allocation,
                  (struct span){view->offset, view->offset + size});
}

struct variable_span transfer_in_frame(const struct variables *variables, size_t frame,
                                       const struct frame_command *transfer)
{
    const struct trace *trace = variables->frames->trace;
    const struct region *region = transfer_region(transfer->events[frame]);
    return locate(variables, frame, transfer->position, transfer->operand,
                  trace_view(trace, region->view)->allocation, region_span(&trace->objects, region));
}

static size_t find_or_add(struct arena *arena, struct variables *variables, struct table *by_history,
                          size_t position, size_t operand)
{
    const struct frames *frames = variables->frames;
    struct variable use = {
        position, operand, position, !is_in_fixed_roots(variables->phases, position, operand), {0}};
    if (!use.drifts && !keeps_root(frames, position, operand))
        return NONE; /* it takes turns among other operands' variables */
    uint64_t history = 0;
    for (size_t frame = 0; frame < frames->count; frame++)
        history = hash_number(hash_number(history, variable_root(frames, &use, frame)),
                              variable_drift(frames, &use, frame));
    size_t index = table_get(by_history, history);
    if (index == NONE) {
        table_set(by_history, arena, history, index = variables->list.count);
        *APPEND(arena, variables->list) = use;
    }
    if (!use.drifts)
        table_set(&variables->by_root, arena, variable_root(frames, &use, 0), index);
    return index;
}

static void widen(struct variable *variable, struct span span)
{
    variable->span = variable->span.end ? span_hull(variable->span, span) : span;
}

static void measure_operation(struct variables *variables, size_t position)
{
    const struct command *operation = sample_operation(variables->frames, position);
    for (size_t operand = 0; operand < operand_count(operation); operand++)
        for (size_t frame = 0; operand_view(operation, operand) != NONE && frame < variables->phases->count;
             frame++) {
            struct variable_span use = operand_in_frame(variables, frame, position, operand);
            variables->list.items[use.variable].last_position = position;
            widen(&variables->list.items[use.variable], use.span);
        }
}

static void measure_transfer(struct variables *variables, const struct frame_command *transfer)
{
    for (size_t frame = 0; frame < variables->frames->count; frame++) {
        if (!transfer->events[frame])
            continue;
        struct variable_span use = transfer_in_frame(variables, frame, transfer);
        struct variable *variable = &variables->list.items[use.variable];
        if (use.span.start < variable->span.start)
            use.span.start -= use.span.start % SAFE_ALIGNMENT;
        widen(variable, use.span);
    }
}

struct variables find_variables(struct arena *arena, const struct frames *frames,
                                const frame_command_list *commands, const struct phases *phases)
{
    struct variables variables = {frames, phases, .by_operand = NEW(arena, size_t *, frames->length)};
    struct table by_history = {0};
    for (size_t position = 0; position < frames->length; position++) {
        const struct command *operation = sample_operation(frames, position);
        variables.by_operand[position] = NEW(arena, size_t, operand_count(operation));
        for (size_t operand = 0; operand < operand_count(operation); operand++)
            if (operand_view(operation, operand) != NONE)
                variables.by_operand[position][operand] =
                    find_or_add(arena, &variables, &by_history, position, operand);
    }
    for (size_t position = 0; position < frames->length; position++)
        measure_operation(&variables, position);
    EACH (command, *commands)
        if (command->operand != NONE)
            measure_transfer(&variables, command);
    return variables;
}
