#include "distill/memory/memory.h"

struct builder {
    struct arena *arena;
    const struct variables *variables;
    struct layout *layout;
    struct table view_by_hash;
};

/* Allocations */

/* Has an allocation start with what some bytes of a variable hold in a frame, before an operation. */
static void add_snapshot(struct builder *builder, struct variable_span bytes, size_t frame, size_t position,
                         size_t allocation)
{
    const struct frames *frames = builder->layout->frames;
    const struct variable *variable = &builder->variables->list.items[bytes.variable];
    size_t root = variable_root(frames, variable, frame), drift = variable_drift(frames, variable, frame);
    size_t root_size = frames->trace->objects.allocations.items[root].size;
    struct span span = {bytes.span.start + drift, min_size(bytes.span.end + drift, root_size)};
    if (span.start > root_size) /* it lies before the root's start */
        span.start = 0;
    *APPEND(builder->arena, builder->layout->snapshots) = (struct snapshot){
        frames->places[frame][position], root, span, allocation, span.start - drift - variable->span.start};
}

static void add_allocation(struct builder *builder, size_t index)
{
    const struct frames *frames = builder->layout->frames;
    const struct variable *variable = &builder->variables->list.items[index];
    const struct allocation *roots = frames->trace->objects.allocations.items;
    struct allocation allocation = roots[variable_root(frames, variable, frames->count - 1)];
    allocation.size = span_size(variable->span);
    for (size_t frame = 0; frame < frames->count; frame++)
        if (roots[variable_root(frames, variable, frame)].access != allocation.access)
            allocation.access = ACCESS_READ_WRITE;
    *APPEND(builder->arena, builder->layout->objects.allocations) = allocation;
    add_snapshot(builder, (struct variable_span){index, variable->span}, 0, variable->position, index);
}

/* An app may fill one large buffer lazily in the first frame, so each view counts from its first use. */
static void add_snapshots_of_views(struct builder *builder, size_t position)
{
    const struct variables *variables = builder->variables;
    const struct command *operation = sample_operation(variables->frames, position);
    for (size_t operand = 0; operand < operand_count(operation); operand++) {
        if (operand_view(operation, operand) == NONE)
            continue;
        struct variable_span use = operand_in_frame(variables, 0, position, operand);
        const struct variable *variable = &variables->list.items[use.variable];
        if (position < variable->position ||
            !span_contains(operand_in_frame(variables, 0, variable->position, variable->operand).span,
                           variable->span))
            add_snapshot(builder, use, 0, position, use.variable);
    }
}

/* Memory that rests for some frames waits in allocations that no command names. */
static void add_resting_allocations(struct builder *builder, size_t index, index_list *members)
{
    struct layout *layout = builder->layout;
    const struct variable *variable = &builder->variables->list.items[index];
    const struct origin *origin = &layout->origins.items[index];
    for (size_t frame = 1; origin->source != NONE && frame < origin->lag; frame++) {
        struct allocation resting = layout->objects.allocations.items[index];
        *APPEND(builder->arena, *members) = layout->objects.allocations.count;
        add_snapshot(builder, (struct variable_span){index, variable->span}, frame, variable->position,
                     LAST(*members));
        *APPEND(builder->arena, layout->objects.allocations) = resting;
    }
}

static void add_rotation(struct builder *builder, const index_list *cycle)
{
    thneed_model *objects = &builder->layout->objects;
    index_list members = {0};
    EACH (variable, *cycle) {
        *APPEND(builder->arena, members) = *variable;
        add_resting_allocations(builder, *variable, &members);
    }
    if (members.count < 2)
        return;
    struct allocation *allocations = objects->allocations.items, common = allocations[members.items[0]];
    EACH (member, members) {
        common.size = max_size(common.size, allocations[*member].size);
        common.access = allocations[*member].access == common.access ? common.access : ACCESS_READ_WRITE;
    }
    EACH (member, members)
        allocations[*member] = common;
    *APPEND(builder->arena, objects->rotations) = members;
}

static void add_allocations(struct builder *builder, const struct rotations *rotations)
{
    struct layout *layout = builder->layout;
    for (size_t index = 0; index < builder->variables->list.count; index++)
        add_allocation(builder, index);
    for (size_t position = layout->frames->length; position-- > 0;)
        add_snapshots_of_views(builder, position);
    EACH (cycle, rotations->cycles)
        add_rotation(builder, cycle);
    layout->rotates = NEW(builder->arena, bool, layout->objects.allocations.count);
    EACH (rotation, layout->objects.rotations)
        EACH (member, *rotation)
            layout->rotates[*member] = true;
}

/* Commands */

static size_t find_or_add_view(struct builder *builder, struct variable_span bytes, struct image_layout image)
{
    thneed_model *objects = &builder->layout->objects;
    size_t start = builder->variables->list.items[bytes.variable].span.start;
    struct view view = {bytes.variable, bytes.span.start - start, span_size(bytes.span), image};
    size_t index = table_get(&builder->view_by_hash, HASH_OBJECT(0, view));
    if (index == NONE) {
        table_set(&builder->view_by_hash, builder->arena, HASH_OBJECT(0, view), index = objects->views.count);
        *APPEND(builder->arena, objects->views) = view;
    }
    return index;
}

static struct command place_transfer(struct builder *builder, const struct frame_command *recorded,
                                     size_t frame)
{
    struct command command = recorded->events[frame]->command;
    struct region *region = command.operation == OP_READ ? &command.source : &command.target;
    struct image_layout image = trace_view(builder->layout->frames->trace, region->view)->image;
    struct variable_span bytes = transfer_in_frame(builder->variables, frame, recorded);
    if (!image.type) {
        struct span whole = builder->variables->list.items[bytes.variable].span;
        region->box.origin[0] = bytes.span.start - whole.start;
        bytes.span = whole;
    }
    region->view = find_or_add_view(builder, bytes, image);
    return command;
}

static struct command place_operation(struct builder *builder, const struct frame_command *recorded,
                                      size_t frame)
{
    struct command command = recorded->events[frame]->command;
    if (command.operation == OP_LAUNCH)
        DETACH(builder->arena, command.launch.arguments);
    for (size_t operand = 0; operand < operand_count(&command); operand++) {
        if (operand_view(&command, operand) == NONE)
            continue;
        struct variable_span bytes = operand_in_frame(builder->variables, frame, recorded->position, operand);
        const struct view *view = view_in_frame(builder->layout->frames, frame, recorded->position, operand);
        set_operand_view(&command, operand, find_or_add_view(builder, bytes, view->image));
    }
    return command;
}

static bool has_phases(const struct variables *variables, const struct frame_command *recorded)
{
    /* A transfer's offset counts from its operation's view, so it has phases if that has. */
    for (size_t frame = 0; recorded->operand != NONE && frame < recorded->sample; frame++)
        if (recorded->events[frame] &&
            transfer_in_frame(variables, frame, recorded).span.start !=
                transfer_in_frame(variables, recorded->sample, recorded).span.start)
            return true;
    return !offsets_repeat(variables->frames, variables->phases, recorded, 1);
}

static struct placed_command place_command(struct builder *builder, const struct frame_command *recorded)
{
    struct placed_command placed = {.recorded = *recorded};
    size_t phases = has_phases(builder->variables, recorded) ? builder->variables->phases->count : 1;
    for (size_t phase = 0; phase < phases; phase++) {
        size_t frame = phase;
        while (frame < recorded->sample && !recorded->events[frame])
            frame += phases;
        frame = min_size(frame, recorded->sample);
        struct command command = recorded->operand == NONE ? place_operation(builder, recorded, frame)
                                                           : place_transfer(builder, recorded, frame);
        command.phase = phases > 1 ? phase + 1 : 0;
        *APPEND(builder->arena, placed.variants) = command;
    }
    return placed;
}

thneed_status lay_out_memory(struct arena *arena, const struct frames *frames,
                             const frame_command_list *commands, struct layout *layout)
{
    struct phases phases;
    TRY(find_phases(arena, frames, commands, &phases));
    struct variables variables = find_variables(arena, frames, commands, &phases);
    struct rotations rotations = find_rotations(arena, &variables);
    const thneed_model *traced = &frames->trace->objects;
    *layout = (struct layout){frames,
                              {.app = traced->app,
                               .hints = traced->hints,
                               .targets = traced->targets,
                               .programs = traced->programs,
                               .phase_count = phases.count},
                              .origins = {rotations.origins, variables.list.count, 0},
                              .variables = variables.list.items,
                              .offsets_vary = phases.offsets_vary};
    struct builder builder = {arena, &variables, layout, {0}};
    add_allocations(&builder, &rotations);
    EACH (command, *commands)
        *APPEND(arena, layout->commands) = place_command(&builder, command);

    return THNEED_OK;
}
