#include "distill/ports/ports.h"

/* Ports */

static void give_shape(struct arena *arena, const struct candidate *candidate, thneed_port *port)
{
    if (is_scalar(candidate) || !candidate->view.image.type || port->type == THNEED_TYPE_UNKNOWN)
        return;
    size_t *shape = NEW(arena, size_t, 4);
    for (size_t axis = 3; axis-- > 0;)
        if (port->rank || candidate->box.extent[axis] > 1 || axis == 0)
            shape[port->rank++] = candidate->box.extent[axis];
    shape[port->rank++] = image_pixel_size(&candidate->view.image) / thneed_type_size(port->type);
    port->shape = shape;
}

static struct port new_port(struct arena *arena, const struct port_plan *plan,
                            const struct candidate *candidate, const struct port_decision *decision,
                            thneed_type type)
{
    struct port port = {.info = {.size = candidate->size,
                                 .type = type,
                                 .stage = plan->stages[candidate->command],
                                 .optional = decision->use == PORT_OPTIONAL,
                                 .fed_back = decision->fed_back},
                        .is_preserved = decision->effect == INPUT_PRESERVED};
    give_shape(arena, candidate, &port.info);
    return port;
}

static void name_ports(struct arena *arena, port_list *ports, const char *required, const char *optional)
{
    size_t counts[2] = {0};
    EACH (port, *ports)
        port->info.name = arena_format(arena, "%s%zu", port->info.optional ? optional : required,
                                       counts[port->info.optional]++);
}

static void add_output_ports(struct arena *arena, struct assembly *assembly, const thneed_type *types)
{
    const struct port_plan *plan = &assembly->plan;
    port_list *ports = &assembly->model.outputs;
    for (size_t i = 0; i < plan->candidates->outputs.count; i++) {
        assembly->output_ports[i] = has_own_port(&plan->outputs[i]) ? ports->count : NONE;
        if (has_own_port(&plan->outputs[i]))
            *APPEND(arena, *ports) =
                new_port(arena, plan, &plan->candidates->outputs.items[i], &plan->outputs[i], types[i]);
    }
    name_ports(arena, ports, "output", "intermediate");
}

static void add_input_ports(struct arena *arena, struct assembly *assembly, const thneed_type *types)
{
    const struct port_plan *plan = &assembly->plan;
    port_list *ports = &assembly->model.inputs;
    for (size_t i = 0; i < plan->candidates->inputs.count; i++) {
        const struct candidate *input = &plan->candidates->inputs.items[i];
        const struct port_decision *decision = &plan->inputs[i];
        struct port port = new_port(arena, plan, input, decision, types[i]);
        if (port.info.optional || decision->fed_back)
            port.initial = input->values[0];
        if (decision->fed_back) {
            port.feedback_output = assembly->output_ports[decision->source];
            port.feedback_offset = decision->source_offset;
        }
        assembly->input_ports[i] = NONE;
        if (has_own_port(decision)) {
            assembly->input_ports[i] = ports->count;
            *APPEND(arena, *ports) = port;
        } else if (decision->use == PORT_DUPLICATE) {
            assembly->input_ports[i] = assembly->input_ports[decision->source];
            struct port *same = &ports->items[assembly->input_ports[i]];
            same->info.stage = min_size(same->info.stage, port.info.stage);
            same->is_preserved &= port.is_preserved;
        }
    }
    name_ports(arena, ports, "input", "parameter");
}

/* Commands */

struct assembler {
    struct arena *arena;
    struct assembly *assembly;
    index_list *inputs_at, *outputs_at; /* for each of the layout's commands, its candidates */
    size_t *staging; /* for each output, the view that keeps its bytes on the device, plus one */
};

/* The source may be overwritten before the app uploads its bytes again. */
static size_t add_staging(struct arena *arena, thneed_model *model, size_t size)
{
    *APPEND(arena, model->views) = (struct view){.allocation = model->allocations.count, .size = size};
    struct allocation *allocation = APPEND(arena, model->allocations);
    allocation->size = size;
    *APPEND(arena, allocation->ranges) = (struct range){.size = size, .role = ROLE_SCRATCH};
    return model->views.count - 1;
}

static void add_command(const struct assembler *assembler, struct command command, size_t index)
{
    command.stage = assembler->assembly->plan.stages[index];
    *APPEND(assembler->arena, assembler->assembly->model.commands) = command;
}

static void add_reads(const struct assembler *assembler, size_t index, size_t output)
{
    const struct assembly *assembly = assembler->assembly;
    const struct candidate *candidate = &assembly->plan.candidates->outputs.items[output];
    EACH (read, candidate->transfers) {
        struct command command = *read;
        command.port = assembly->output_ports[output];
        if (command.port != NONE)
            add_command(assembler, command, index);
        command.operation = OP_COPY;
        command.target = (struct region){assembler->staging[output] - 1, linear_box(0, candidate->size)};
        if (assembler->staging[output])
            add_command(assembler, command, index);
    }
}

static void add_writes(const struct assembler *assembler, size_t index, size_t input)
{
    const struct assembly *assembly = assembler->assembly;
    const struct candidate *candidate = &assembly->plan.candidates->inputs.items[input];
    const struct port_decision *decision = &assembly->plan.inputs[input];
    EACH (write, candidate->transfers) {
        struct command command = *write;
        if (decision->use == PORT_DEVICE_COPY) {
            command.operation = OP_COPY;
            command.source = (struct region){assembler->staging[decision->source] - 1,
                                             linear_box(decision->source_offset, candidate->size)};
        } else {
            command.port = assembly->input_ports[input];
        }
        if (decision->use != PORT_DROPPED)
            add_command(assembler, command, index);
    }
}

static void add_operation(const struct assembler *assembler, size_t index, struct command command)
{
    const struct assembly *assembly = assembler->assembly;
    if (assembler->inputs_at[index].count)
        DETACH(assembler->arena, command.launch.arguments);
    EACH (input, assembler->inputs_at[index])
        command.launch.arguments.items[assembly->plan.candidates->inputs.items[*input].argument] =
            (struct argument){ARGUMENT_INPUT, .input = assembly->input_ports[*input]};
    add_command(assembler, command, index);
}

/* A preview is read just before its output's operation. */
static size_t command_to_read_at(const struct layout *layout, const struct candidate *output)
{
    size_t index = output->command;
    while (is_preview(output) && layout->commands.items[index].recorded.operand != NONE)
        index--;
    return index;
}

static void add_commands(struct arena *arena, struct assembly *assembly)
{
    const struct candidates *candidates = assembly->plan.candidates;
    const struct layout *layout = candidates->layout;
    struct assembler assembler = {arena, assembly, NEW(arena, index_list, layout->commands.count),
                                  NEW(arena, index_list, layout->commands.count),
                                  NEW(arena, size_t, candidates->outputs.count)};
    EACH (input, candidates->inputs) {
        const struct port_decision *decision = input_decision(&assembly->plan, input);
        *APPEND(arena, assembler.inputs_at[input->command]) = INDEX_IN(candidates->inputs, input);
        if (decision->use == PORT_DEVICE_COPY && !assembler.staging[decision->source])
            assembler.staging[decision->source] =
                add_staging(arena, &assembly->model, candidates->outputs.items[decision->source].size) + 1;
    }
    ENUMERATE (i, output, candidates->outputs)
        *APPEND(arena, assembler.outputs_at[command_to_read_at(layout, output)]) = i;
    ENUMERATE (index, placed, layout->commands) {
        EACH (output, assembler.outputs_at[index])
            add_reads(&assembler, index, *output);
        if (is_write(&placed->recorded))
            add_writes(&assembler, index, assembler.inputs_at[index].items[0]);
        else if (placed->recorded.operand == NONE)
            EACH (variant, placed->variants)
                add_operation(&assembler, index, *variant);
    }
}

struct assembly assemble_model(struct arena *arena, struct port_plan plan, struct port_types types,
                               const struct allocation *allocations)
{
    const struct candidates *candidates = plan.candidates;
    struct assembly assembly = {candidates->layout->objects, plan,
                                NEW(arena, size_t, candidates->inputs.count),
                                NEW(arena, size_t, candidates->outputs.count)};
    thneed_model *model = &assembly.model;
    DETACH(arena, model->views);
    DETACH(arena, model->allocations);
    EACH (allocation, model->allocations)
        *allocation = allocations[INDEX_IN(model->allocations, allocation)];
    model->stage_count = plan.stages[candidates->layout->commands.count - 1] + 1;
    add_output_ports(arena, &assembly, types.outputs);
    add_input_ports(arena, &assembly, types.inputs);
    add_commands(arena, &assembly);
    return assembly;
}
