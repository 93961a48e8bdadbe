#include "graph/edit.h"
#include "tools/convert/lowering.h"

#include <CL/cl.h>

static thneed_status check_views(const thneed_model *model, const struct command *command)
{
    EACH_VIEW (index, command) {
        const struct view *view = &model->views.items[index];
        const struct image_layout *image = &view->image;
        if (model->allocations.items[view->allocation].size > INT32_MAX / 2)
            return FAIL_TO_LOWER("it uses an object of 1 GiB or more, and the format's sizes are ints");
        if (!image->type)
            continue;
        if (image->type != CL_MEM_OBJECT_IMAGE2D && image->type != CL_MEM_OBJECT_IMAGE1D_BUFFER &&
            image->type != CL_MEM_OBJECT_IMAGE1D)
            return FAIL_TO_LOWER(
                "it uses an image that is neither 1D nor 2D, which the format does not have");
        if (image->channel_order != CL_RGBA ||
            (image->channel_type != CL_FLOAT && image->channel_type != CL_HALF_FLOAT))
            return FAIL_TO_LOWER("it uses an image format other than RGBA of floats or halves, which the "
                                 "format does not have");
    }
    return THNEED_OK;
}

/* A loader moves an input before the first launch, and all of an output's buffer after the last. So a port
 * can keep its buffer only if no command before or after it, respectively, names that. */
static bool *find_kept_ports(struct lowering *lowering, enum operation operation)
{
    const thneed_model *model = lowering->original;
    bool is_input = operation == OP_WRITE, *is_named = NEW(lowering->arena, bool, model->allocations.count);
    bool *is_kept = NEW(lowering->arena, bool, model->commands.count);
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            is_named[*member] = !is_input;
    for (size_t step = 0; step < model->commands.count; step++) {
        size_t index = is_input ? step : model->commands.count - 1 - step;
        const struct command *command = &model->commands.items[index];
        if (command->operation == operation) {
            const struct region *region = is_input ? &command->target : &command->source;
            const struct view *view = &model->views.items[region->view];
            is_kept[index] =
                !is_named[view->allocation] && !view->image.type && box_is_linear(&region->box) &&
                view->offset + region->box.origin[0] == 0 &&
                (is_input || region->box.extent[0] == model->allocations.items[view->allocation].size);
        }
        EACH_VIEW (view, command)
            is_named[model->views.items[view].allocation] = true;
    }
    return is_kept;
}

/* Gives each port's buffer. An input that is used twice has one of its own, as the first use may be
 * overwritten. */
static size_t *place_ports(struct lowering *lowering, enum operation operation, bool *is_kept)
{
    const thneed_model *model = lowering->original;
    const port_list *ports = operation == OP_WRITE ? &model->inputs : &model->outputs;
    size_t *views = NEW(lowering->arena, size_t, ports->count),
           *uses = NEW(lowering->arena, size_t, ports->count);
    ENUMERATE (index, command, model->commands) {
        if (command->operation == operation)
            uses[command->port] += 1 + (!is_kept[index] || ports->items[command->port].info.optional);
        if (command->operation == OP_LAUNCH && operation == OP_WRITE)
            EACH (argument, command->launch.arguments)
                if (argument->kind == ARGUMENT_INPUT)
                    uses[argument->input] += 2;
    }
    ENUMERATE (i, command, model->commands)
        if (command->operation == operation && (is_kept[i] = uses[command->port] == 1))
            views[command->port] = whole_view(
                lowering, model->views.items[(operation == OP_WRITE ? command->target : command->source).view]
                              .allocation);
    EACH (port, *ports)
        if (uses[INDEX_IN(*ports, port)] != 1)
            views[INDEX_IN(*ports, port)] = add_buffer(
                lowering, port->info.size, port->info.optional ? port->initial : (struct bytes){0});
    return views;
}

static void add_transfers(struct lowering *lowering, enum operation operation, const size_t *views)
{
    bool is_input = operation == OP_WRITE;
    const port_list *old = is_input ? &lowering->original->inputs : &lowering->original->outputs;
    port_list *ports = is_input ? &lowering->model.inputs : &lowering->model.outputs;
    EACH (port, *old) {
        if (port->info.optional)
            continue;
        struct command *command = APPEND(lowering->arena, lowering->model.commands);
        *command = (struct command){operation, .port = ports->count};
        *(is_input ? &command->target : &command->source) =
            (struct region){views[INDEX_IN(*old, port)], linear_box(0, port->info.size)};
        APPEND(lowering->arena, *ports)->info =
            (thneed_port){port->info.name, port->info.size, port->info.type, .rank = 0};
    }
}

struct port_places {
    bool *is_input_kept, *is_output_kept; /* for each command */
    size_t *inputs, *outputs;
};

static thneed_status lower_command(struct lowering *lowering, size_t index, const struct port_places *places)
{
    const struct command *command = &lowering->original->commands.items[index];
    if (command->phase)
        return FAIL_TO_LOWER("it differs from frame to frame, and the format has no phases");
    TRY(check_views(lowering->original, command));
    switch (command->operation) {
    case OP_LAUNCH:
        return lower_launch(lowering, &command->launch, places->inputs);
    case OP_WRITE:
        return places->is_input_kept[index]
                   ? THNEED_OK
                   : add_copy(lowering, command->target,
                              whole_region(&lowering->model, places->inputs[command->port]));
    case OP_READ:
        if (places->is_output_kept[index] || lowering->original->outputs.items[command->port].info.optional)
            return THNEED_OK;
        return add_copy(lowering, whole_region(&lowering->model, places->outputs[command->port]),
                        command->source);
    case OP_COPY:
        return add_copy(lowering, command->target, command->source);
    default:
        return add_fill(lowering, command->target, command->pattern);
    }
}

/* Copies do what handing on the memory did. */
static thneed_status lower_rotation(struct lowering *lowering, const index_list *rotation)
{
    size_t size = lowering->model.allocations.items[rotation->items[0]].size;
    struct region spare = whole_region(&lowering->model, add_buffer(lowering, size, (struct bytes){0})),
                  to = spare;
    EACH (member, *rotation) {
        struct region from = whole_region(&lowering->model, whole_view(lowering, *member));
        TRY(check_views(&lowering->model, &(struct command){OP_READ, .source = from}));
        TRY(add_copy(lowering, to, from));
        to = from;
    }
    return add_copy(lowering, to, spare);
}

static thneed_status lower_commands(struct lowering *lowering, const struct port_places *places)
{
    const thneed_model *model = lowering->original;
    ENUMERATE (index, command, model->commands) {
        if (command->operation == OP_LAUNCH)
            TRY_WITHIN(lower_command(lowering, index, places), "launch %zu (%s)", lowering->launch,
                       command->launch.kernel);
        else
            TRY_WITHIN(lower_command(lowering, index, places), "the transfer before launch %zu",
                       lowering->launch);
        lowering->launch += command->operation == OP_LAUNCH;
    }
    EACH (rotation, model->rotations)
        TRY_WITHIN(lower_rotation(lowering, rotation), "rotation %zu", INDEX_IN(model->rotations, rotation));
    return THNEED_OK;
}

thneed_status lower_model(struct lowering *lowering)
{
    const thneed_model *original = lowering->original;
    if (original->stage_count > 1)
        return FAIL_TO_LOWER("it has a %s, and the format has no stages",
                             thneed_model_host_step(original, 1));
    if (original->entries.count > 1)
        return FAIL_TO_LOWER("it has %zu entry points, and the format has one", original->entries.count);
    EACH (input, original->inputs)
        if (input->formula.kind || input->limit)
            return FAIL_TO_LOWER("replay computes or checks its input %s, and the format cannot",
                                 input->info.name);
    EACH (command, original->commands)
        if (command->varying.count)
            return FAIL_TO_LOWER("a size or an offset varies, and the format's are fixed");
    thneed_model *model = &lowering->model;
    *model = model_without_frame(original);
    model->programs = (__typeof__(model->programs)){0};
    DETACH(lowering->arena, model->allocations);
    DETACH(lowering->arena, model->views);
    EACH (allocation, model->allocations)
        allocation->access = ACCESS_READ_WRITE; /* as loaders make them, and as the copies need them */
    model->app = original->app;
    lower_1d_allocations(lowering);
    struct port_places places = {find_kept_ports(lowering, OP_WRITE), find_kept_ports(lowering, OP_READ),
                                 NULL, NULL};
    places.inputs = place_ports(lowering, OP_WRITE, places.is_input_kept);
    places.outputs = place_ports(lowering, OP_READ, places.is_output_kept);
    add_transfers(lowering, OP_WRITE, places.inputs);
    TRY(lower_commands(lowering, &places));
    add_transfers(lowering, OP_READ, places.outputs);
    model_tidy(lowering->arena, model);
    return THNEED_OK;
}
