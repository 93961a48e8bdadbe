#include "distill/phases.h"

#include <string.h>

enum { SAFE_ALIGNMENT = 4096 }; /* of a sub-buffer, on any device */

struct placer {
    struct draft *draft;
    variable_list variables;
    struct phases phases;
    size_t **variable_at; /* for each part and slot that is not anchored */
    struct table by_root; /* the variables of those that are */
    struct table view_by_hash;
};

/* Variables */

/* For a slot's own view, or that of a transfer that hangs on it. */
static size_t variable_of(const struct placer *placer, size_t part, size_t slot, const struct view *view)
{
    size_t index =
        is_anchored(&placer->phases, part, slot) ? table_get(&placer->by_root, view->allocation) : NONE;
    return index == NONE ? placer->variable_at[part][slot] : index;
}

static size_t variable_in_frame(const struct placer *placer, size_t frame, size_t part, size_t slot)
{
    return variable_of(placer, part, slot, view_in_frame(placer->draft, frame, part, slot));
}

static size_t transfer_variable(const struct placer *placer, const struct column *column, size_t frame)
{
    size_t view = transfer_region(column->events[frame])->view;
    return variable_of(placer, column->part, column->slot, trace_view(placer->draft->trace, view));
}

static void widen(struct variable *variable, struct span span)
{
    variable->span = variable->span.end ? span_hull(variable->span, span) : span;
}

/* A pool may hand out objects of several sizes for one use. */
static struct span span_of_use(const struct draft *draft, const struct variable *variable, size_t frame,
                               size_t part, size_t slot)
{
    size_t start = view_in_frame(draft, frame, part, slot)->offset - variable_drift(draft, variable, frame),
           size = 0;
    for (size_t other = 0; other < draft->frame_count; other++)
        size = max_size(size, view_in_frame(draft, other, part, slot)->size);
    return (struct span){start, start + size};
}

static size_t find_variable(struct placer *placer, struct table *by_history, size_t part, size_t slot)
{
    const struct draft *draft = placer->draft;
    struct variable use = {part, slot, part, !is_anchored(&placer->phases, part, slot), {0}};
    if (!use.drifts && !keeps_allocation(draft, part, slot))
        return NONE; /* it takes turns among other slots' variables */
    uint64_t history = 0;
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        history = hash_number(hash_number(history, view_in_frame(draft, frame, part, slot)->allocation),
                              variable_drift(draft, &use, frame));
    size_t index = table_get(by_history, history);
    if (index == NONE) {
        table_set(by_history, draft->arena, history, index = placer->variables.count);
        *APPEND(draft->arena, placer->variables) = use;
    }
    if (!use.drifts)
        table_set(&placer->by_root, draft->arena, view_in_frame(draft, 0, part, slot)->allocation, index);
    return index;
}

static struct span transfer_span(const struct placer *placer, const struct column *column, size_t frame)
{
    const struct variable *variable = &placer->variables.items[transfer_variable(placer, column, frame)];
    struct span span = region_span(&placer->draft->trace->objects, transfer_region(column->events[frame]));
    size_t drift = variable_drift(placer->draft, variable, frame);
    return (struct span){span.start - drift, span.end - drift};
}

static void find_variables(struct placer *placer)
{
    const struct draft *draft = placer->draft;
    struct table by_history = {0};
    placer->variable_at = NEW(draft->arena, size_t *, draft->frames.length);
    for (size_t part = 0; part < draft->frames.length; part++) {
        const struct command *command = sample_command(draft, part);
        placer->variable_at[part] = NEW(draft->arena, size_t, slot_count(command));
        for (size_t slot = 0; slot < slot_count(command); slot++)
            if (slot_view(command, slot))
                placer->variable_at[part][slot] = find_variable(placer, &by_history, part, slot);
    }
}

static void measure_operation(struct placer *placer, size_t part)
{
    const struct draft *draft = placer->draft;
    const struct command *command = sample_command(draft, part);
    for (size_t slot = 0; slot < slot_count(command); slot++)
        for (size_t frame = 0; slot_view(command, slot) && frame < draft->model.phase_count; frame++) {
            struct variable *variable =
                &placer->variables.items[variable_in_frame(placer, frame, part, slot)];
            variable->last_part = part;
            widen(variable, span_of_use(draft, variable, frame, part, slot));
        }
}

static void measure_variables(struct placer *placer)
{
    const struct draft *draft = placer->draft;
    for (size_t part = 0; part < draft->frames.length; part++)
        measure_operation(placer, part);
    EACH (column, draft->columns)
        for (size_t frame = 0; column->slot != NONE && frame < draft->frame_count; frame++) {
            if (!column->events[frame])
                continue;
            struct variable *variable = &placer->variables.items[transfer_variable(placer, column, frame)];
            struct span span = transfer_span(placer, column, frame);
            if (span.start < variable->span.start)
                span.start -= span.start % SAFE_ALIGNMENT;
            widen(variable, span);
        }
}

void add_snapshot(struct draft *draft, const struct variable *variable, struct span span, size_t frame,
                  size_t part, size_t allocation)
{
    size_t root = view_in_frame(draft, frame, variable->part, variable->slot)->allocation;
    size_t drift = variable_drift(draft, variable, frame),
           root_size = draft->trace->objects.allocations.items[root].size;
    size_t start =
        span.start + drift > root_size ? 0 : span.start + drift; /* it can lie before the root's start */
    *APPEND(draft->arena, draft->snapshots) =
        (struct snapshot){draft->frames.places.items[frame][part],
                          root,
                          {start, min_size(span.end + drift, root_size)},
                          allocation,
                          start - drift - variable->span.start};
}

/* An arena may be filled lazily during the first frame, so each view counts from its own first use. */
static void add_allocations(struct placer *placer)
{
    struct draft *draft = placer->draft;
    EACH (variable, placer->variables) {
        size_t root =
            view_in_frame(draft, draft->frame_count - 1, variable->part, variable->slot)->allocation;
        struct allocation *allocation = APPEND(draft->arena, draft->model.allocations);
        *allocation = draft->trace->objects.allocations.items[root];
        allocation->size = variable->span.end - variable->span.start;
        for (size_t frame = 0; frame < draft->frame_count; frame++) {
            root = view_in_frame(draft, frame, variable->part, variable->slot)->allocation;
            if (draft->trace->objects.allocations.items[root].access != allocation->access)
                allocation->access = ACCESS_READ_WRITE;
        }
        add_snapshot(draft, variable, variable->span, 0, variable->part,
                     INDEX_IN(placer->variables, variable));
    }
    for (size_t part = draft->frames.length; part-- > 0;)
        for (size_t slot = 0; slot < slot_count(sample_command(draft, part)); slot++) {
            if (!slot_view(sample_command(draft, part), slot))
                continue;
            size_t index = variable_in_frame(placer, 0, part, slot);
            const struct variable *variable = &placer->variables.items[index];
            if (part < variable->part ||
                !span_contains(span_of_use(draft, variable, 0, variable->part, variable->slot),
                               variable->span))
                add_snapshot(draft, variable, span_of_use(draft, variable, 0, part, slot), 0, part, index);
        }
}

/* Commands */

static size_t model_view(struct placer *placer, size_t variable, struct span span, struct image_layout image)
{
    struct draft *draft = placer->draft;
    struct view view = {variable, span.start - placer->variables.items[variable].span.start,
                        span.end - span.start, image};
    size_t index = table_get(&placer->view_by_hash, HASH_OBJECT(0, view));
    if (index == NONE) {
        table_set(&placer->view_by_hash, draft->arena, HASH_OBJECT(0, view),
                  index = draft->model.views.count);
        *APPEND(draft->arena, draft->model.views) = view;
    }
    return index;
}

static struct command place_transfer(struct placer *placer, const struct column *column, size_t frame)
{
    struct command command = column->events[frame]->command;
    struct region *region = command.operation == OP_READ ? &command.source : &command.target;
    size_t index = transfer_variable(placer, column, frame);
    struct image_layout image = trace_view(placer->draft->trace, region->view)->image;
    struct span span = transfer_span(placer, column, frame), whole = placer->variables.items[index].span;
    if (!image.type)
        region->box.origin[0] = span.start - whole.start;
    region->view = model_view(placer, index, image.type ? span : whole, image);
    return command;
}

static struct command place_operation(struct placer *placer, const struct column *column, size_t frame)
{
    const struct draft *draft = placer->draft;
    struct command command = column->events[frame]->command;
    if (command.operation == OP_LAUNCH)
        command.launch.arguments.items = arena_copy(draft->arena, command.launch.arguments.items,
                                                    command.launch.arguments.count * sizeof(struct argument));
    for (size_t slot = 0; slot < slot_count(&command); slot++) {
        size_t *view = slot_view(&command, slot);
        if (!view)
            continue;
        size_t index = variable_in_frame(placer, frame, column->part, slot);
        *view = model_view(placer, index,
                           span_of_use(draft, &placer->variables.items[index], frame, column->part, slot),
                           trace_view(draft->trace, *view)->image);
    }
    return command;
}

static void place_column(struct placer *placer, struct column *column)
{
    struct draft *draft = placer->draft;
    size_t phases = places_repeat(draft, &placer->phases, column, 1) ? 1 : draft->model.phase_count;
    /* A transfer's offset counts from its operation's view, so it has phases if that has. */
    for (size_t frame = 0; column->slot != NONE && frame < draft->frame_count; frame++)
        if (column->events[frame] &&
            transfer_span(placer, column, frame).start != transfer_span(placer, column, column->sample).start)
            phases = draft->model.phase_count;
    for (size_t phase = 0; phase < phases; phase++) {
        size_t frame = phase;
        while (frame < draft->frame_count && !column->events[frame])
            frame += phases;
        frame = frame < draft->frame_count ? frame : column->sample;
        struct command command = column->slot == NONE ? place_operation(placer, column, frame)
                                                      : place_transfer(placer, column, frame);
        command.phase = phases > 1 ? phase + 1 : 0;
        *APPEND(draft->arena, column->commands) = command;
    }
}

thneed_status place_objects(struct draft *draft)
{
    struct placer placer = {.draft = draft};
    TRY(find_phases(draft, &placer.phases));
    find_variables(&placer);
    measure_variables(&placer);
    add_allocations(&placer);
    find_rotations(draft, &placer.variables);
    EACH (column, draft->columns)
        place_column(&placer, column);
    return THNEED_OK;
}
