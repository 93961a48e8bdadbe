#include "distill/variables.h"

#include <string.h>

enum { SAFE_ALIGNMENT = 4096 }; /* of a sub-buffer, on any device */

struct placer {
    struct draft *draft;
    variable_list variables;
    size_t **variable_at; /* for each part and slot */
    bool views_have_phases;
    struct table view_by_hash;
};

static const struct command *sample_command(const struct draft *draft, size_t part)
{
    return &frame_operation(draft->trace, &draft->frames, draft->frame_count - 1, part)->command;
}

static bool keeps_allocation(const struct draft *draft, size_t part, size_t slot)
{
    for (size_t frame = 1; frame < draft->frame_count; frame++)
        if (view_in_frame(draft, frame, part, slot)->allocation !=
            view_in_frame(draft, 0, part, slot)->allocation)
            return false;
    return true;
}

/* Phases: offsets that walk through a ring. */

static uint64_t hash_offsets(const struct draft *draft, const struct column *column, size_t frame)
{
    const struct event *event = column->events[frame];
    const struct command *command = &event->command;
    if (command->operation == OP_LAUNCH)
        return HASH_OBJECT(0, command->launch.offset);
    if (!is_transfer(event))
        return HASH_OBJECT(HASH_OBJECT(0, command->source.box.origin), command->target.box.origin);
    const struct region *region = transfer_region(event);
    size_t start = region_span(&draft->trace->objects, region).start -
                   view_in_frame(draft, frame, column->part, column->slot)->offset;
    return trace_view(draft->trace, region->view)->image.type ? HASH_OBJECT(start, region->box.origin)
                                                              : start;
}

static bool offsets_repeat(const struct draft *draft, const struct column *column, size_t period,
                           bool of_views)
{
    const struct command *command = &column_sample(column)->command;
    for (size_t frame = period; frame < draft->frame_count; frame++)
        if (column->events[frame] && column->events[frame - period] &&
            hash_offsets(draft, column, frame) != hash_offsets(draft, column, frame - period))
            return false;
    for (size_t slot = 0; of_views && column->slot == NONE && slot < slot_count(command); slot++)
        for (size_t frame = period; slot_view(command, slot) && frame < draft->frame_count; frame++)
            if (view_in_frame(draft, frame, column->part, slot)->offset !=
                view_in_frame(draft, frame - period, column->part, slot)->offset) {
                if (keeps_allocation(draft, column->part, slot))
                    return false;
                break;
            }
    return true;
}

/* 0 if the offsets were not seen to come round, with a column that shows it. */
static size_t count_phases(const struct draft *draft, bool of_views, const struct column **wanderer)
{
    for (size_t period = 1; period == 1 || (period < draft->frame_count && period <= MAX_ROTATION);
         period++) {
        const struct column *failed = NULL;
        for (size_t i = 0; i < draft->columns.count && !failed; i++)
            failed = offsets_repeat(draft, &draft->columns.items[i], period, of_views)
                         ? NULL
                         : &draft->columns.items[i];
        if (!failed)
            return period;
        *wanderer = failed;
    }
    return 0;
}

static thneed_status find_phases(struct placer *placer)
{
    struct draft *draft = placer->draft;
    const struct column *wanderer = NULL;
    draft->model.phase_count = count_phases(draft, true, &wanderer);
    placer->views_have_phases = draft->model.phase_count > 0;
    if (!placer->views_have_phases)
        draft->model.phase_count = count_phases(draft, false, &wanderer);
    if (draft->model.phase_count > 0)
        return THNEED_OK;
    return FAIL(
        THNEED_ERROR_UNSUPPORTED,
        "the app's frames never repeat: an offset at %s is different in each of %zu frames. If it walks "
        "through a ring, record a whole lap and more (THNEED_FRAMES)",
        describe_column(draft, INDEX_IN(draft->columns, wanderer)), draft->frame_count);
}

/* Variables */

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
    struct variable use = {
        part, slot, part, !(placer->views_have_phases && keeps_allocation(draft, part, slot)), {0}};
    uint64_t history = 0;
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        history = hash_number(hash_number(history, view_in_frame(draft, frame, part, slot)->allocation),
                              variable_drift(draft, &use, frame));
    size_t index = table_get(by_history, history);
    if (index == NONE) {
        table_set(by_history, draft->arena, history, index = placer->variables.count);
        *APPEND(draft->arena, placer->variables) = use;
    }
    struct variable *variable = &placer->variables.items[index];
    variable->last_part = part;
    for (size_t frame = 0; frame < draft->model.phase_count; frame++)
        widen(variable, span_of_use(draft, variable, frame, part, slot));
    return index;
}

static struct span transfer_span(const struct placer *placer, const struct column *column, size_t frame)
{
    const struct variable *variable =
        &placer->variables.items[placer->variable_at[column->part][column->slot]];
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
    EACH (column, draft->columns)
        for (size_t frame = 0; column->slot != NONE && frame < draft->frame_count; frame++) {
            struct variable *variable =
                &placer->variables.items[placer->variable_at[column->part][column->slot]];
            struct span span = column->events[frame] ? transfer_span(placer, column, frame) : variable->span;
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
            const struct variable *variable = &placer->variables.items[placer->variable_at[part][slot]];
            if (!span_contains(span_of_use(draft, variable, 0, variable->part, variable->slot),
                               variable->span))
                add_snapshot(draft, variable, span_of_use(draft, variable, 0, part, slot), 0, part,
                             placer->variable_at[part][slot]);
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
    size_t index = placer->variable_at[column->part][column->slot];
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
        size_t *view = slot_view(&command, slot), index = placer->variable_at[column->part][slot];
        if (view)
            *view = model_view(placer, index,
                               span_of_use(draft, &placer->variables.items[index], frame, column->part, slot),
                               trace_view(draft->trace, *view)->image);
    }
    return command;
}

static void place_column(struct placer *placer, struct column *column)
{
    struct draft *draft = placer->draft;
    size_t phases =
        offsets_repeat(draft, column, 1, placer->views_have_phases) ? 1 : draft->model.phase_count;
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
    TRY(find_phases(&placer));
    find_variables(&placer);
    add_allocations(&placer);
    find_rotations(draft, &placer.variables);
    EACH (column, draft->columns)
        place_column(&placer, column);
    return THNEED_OK;
}
