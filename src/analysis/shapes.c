#include "analysis/shapes.h"

#include "analysis/workshop.h"
#include "kernel/ir/analyses.h"

/* A capture does not wait longer for what it can do without. */
static const double PORT_TIMEOUT = 30;

static thneed_status ask_compiler(struct arena *arena, const thneed_model *model, enum product product,
                                  found_shape_list *shapes)
{
    struct workshop workshop = {.timeout = product == PRODUCT_PORT_SHAPES ? PORT_TIMEOUT : 0};
    struct bytes answer = {0};
    thneed_status status = workshop_open(arena, model, &workshop);
    if (status == THNEED_OK)
        status = workshop_ask(&workshop, (struct code_request){.product = product});
    if (status == THNEED_OK)
        status = workshop_take(&workshop, SHAPES_FILE, &answer);
    workshop_close(&workshop);
    *shapes = (found_shape_list){(struct found_shape *)answer.data, answer.size / sizeof *shapes->items, 0};
    return status;
}

thneed_status find_all_shapes(struct arena *arena, const thneed_model *model, found_shape_list *shapes)
{
    return ask_compiler(arena, model, PRODUCT_ALL_SHAPES, shapes);
}

static thneed_port *shapeless_port(thneed_model *model, const struct command *command)
{
    if (command->operation != OP_READ && command->operation != OP_WRITE)
        return NULL;
    thneed_port *port =
        &(command->operation == OP_READ ? &model->outputs : &model->inputs)->items[command->port].info;
    return port->type && !port->rank && !port->has_length ? port : NULL;
}

/* From the launch that is next to the transfer, if that has the port's bytes as one of its arguments. */
static void shape_by_grid(struct arena *arena, struct kernel_cache *kernels, const thneed_model *model,
                          size_t transfer, thneed_port *port)
{
    const struct command *command = &model->commands.items[transfer];
    bool is_read = command->operation == OP_READ;
    const struct region *region = is_read ? &command->source : &command->target;
    const struct view *own = &model->views.items[region->view];
    for (size_t index = transfer; index < model->commands.count && box_is_linear(&region->box);
         index += is_read ? NONE : 1) {
        const struct launch *launch = &model->commands.items[index].launch;
        if (model->commands.items[index].operation != OP_LAUNCH)
            continue;
        ENUMERATE (place, argument, launch->arguments) {
            const struct view *view =
                argument->kind == ARGUMENT_VIEW ? &model->views.items[argument->view] : NULL;
            if (!view || view->allocation != own->allocation ||
                view->offset != own->offset + region->box.origin[0])
                continue;
            const struct kernel *kernel = read_kernel(kernels, model, launch);
            size_t *shape = NEW(arena, size_t, MAX_RANK);
            port->shape = shape;
            port->rank = kernel ? find_grid_shape(arena, kernel, launch, place, port, shape) : 0;
            return;
        }
    }
}

/* Without loops, groups or several axes, kernels hardly show a shape, and the compiler takes its time. */
static bool has_nested_work(struct kernel_cache *kernels, const thneed_model *model)
{
    EACH (command, model->commands) {
        const struct kernel *kernel =
            command->operation == OP_LAUNCH ? read_kernel(kernels, model, &command->launch) : NULL;
        if (kernel && (command->launch.dimensions > 1 || kernel->uses_groups || has_loop(kernel)))
            return true;
    }
    return false;
}

void give_ports_shapes(struct arena *arena, struct kernel_cache *kernels, thneed_model *model)
{
    bool is_worth_asking = false;
    ENUMERATE (index, command, model->commands) {
        thneed_port *port = shapeless_port(model, command);
        if (port)
            shape_by_grid(arena, kernels, model, index, port);
        is_worth_asking |=
            port && !port->rank && !port->optional && thneed_type_size(port->type) == sizeof(float);
    }
    found_shape_list shapes;
    if (!is_worth_asking || !has_nested_work(kernels, model) ||
        ask_compiler(arena, model, PRODUCT_PORT_SHAPES, &shapes) != THNEED_OK)
        return;
    EACH (shape, shapes) {
        thneed_port *port =
            shape->command == NONE ? NULL : shapeless_port(model, &model->commands.items[shape->command]);
        if (port && shape->rank > 1 && thneed_type_size(port->type) == sizeof(float) &&
            span_size(shape->span) == port->size) {
            port->shape = shape->sizes;
            port->rank = shape->rank;
        }
    }
}
