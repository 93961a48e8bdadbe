/* The ports of an assembled model. */
#include "distill/ports/ports.h"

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
                                 .fed_back = decision->fed_back,
                                 .prompted = decision->prompted,
                                 .has_length = candidate->has_length},
                        .formula = decision->formula,
                        .limit = decision->limit,
                        .is_preserved = decision->effect == INPUT_PRESERVED};
    give_shape(arena, candidate, &port.info);
    return port;
}

static void name_ports(struct arena *arena, port_list *ports, const char *required, const char *optional)
{
    const char *stems[] = {required, optional, "counter", "computed"};
    size_t counts[COUNT_OF(stems)] = {0};
    EACH (port, *ports) {
        size_t kind = port->formula.kind ? 2 + is_computed(port) : port->info.optional;
        port->info.name = arena_format(arena, "%s%zu", stems[kind], counts[kind]++);
    }
}

static void add_output_ports(struct arena *arena, struct assembly *assembly, const thneed_type *types)
{
    const struct port_plan *plan = &assembly->plan;
    port_list *ports = &assembly->model.outputs;
    ENUMERATE (i, output, plan->candidates->outputs) {
        assembly->output_ports[i] = has_own_port(&plan->outputs[i]) ? ports->count : NONE;
        if (has_own_port(&plan->outputs[i]))
            *APPEND(arena, *ports) = new_port(arena, plan, output, &plan->outputs[i], types[i]);
        assembly->output_ports[i] = assembly->output_ports[output_leader(plan, i)];
    }
    name_ports(arena, ports, "output", "intermediate");
}

static void add_input_port(struct arena *arena, struct assembly *assembly, size_t index, thneed_type type)
{
    const struct port_plan *plan = &assembly->plan;
    const struct candidate *input = &plan->candidates->inputs.items[index];
    const struct port_decision *decision = &plan->inputs[index];
    struct port port = new_port(arena, plan, input, decision, type);
    size_t first = 0;
    while (!is_present(plan, decision, first))
        first++;
    /* Where a first frame of another kind gives the first value, that is the app's data, and never needed. */
    bool is_given = decision->fed_back && first > 0 && is_present(plan, &plan->outputs[decision->source], 0);
    bool is_data = is_given || decision->formula.kind > FORMULA_COUNTER;
    if (port.info.optional || (decision->fed_back && !decision->prompted))
        port.initial =
            is_data ? (struct bytes){NEW(arena, uint8_t, input->size), input->size} : input->values[first];
    if (decision->fed_back) {
        port.feedback_output = assembly->output_ports[decision->source];
        port.feedback_offset = decision->source_offset;
    }
    if (is_computed(&port))
        port.formula.source =
            (port.formula.kind == FORMULA_OF_INPUT ? assembly->input_ports
                                                   : assembly->output_ports)[port.formula.source];
    assembly->input_ports[index] = assembly->model.inputs.count;
    *APPEND(arena, assembly->model.inputs) = port;
}

static void add_input_ports(struct arena *arena, struct assembly *assembly, const thneed_type *types)
{
    const struct port_plan *plan = &assembly->plan;
    const candidate_list *inputs = &plan->candidates->inputs;
    port_list *ports = &assembly->model.inputs;
    for (int computed = 0; computed <= 1; computed++)
        for (size_t i = 0; i < inputs->count; i++)
            if (has_own_port(&plan->inputs[i]) &&
                (plan->inputs[i].formula.kind > FORMULA_COUNTER) == computed)
                add_input_port(arena, assembly, i, types[i]);
    ENUMERATE (i, input, *inputs) {
        size_t leader = input_leader(plan, i);
        assembly->input_ports[i] = has_own_port(&plan->inputs[leader]) ? assembly->input_ports[leader] : NONE;
        if (assembly->input_ports[i] == NONE)
            continue;
        struct port *port = &ports->items[assembly->input_ports[i]];
        port->info.stage = min_size(port->info.stage, plan->stages[input->command]);
        port->is_preserved &= plan->inputs[i].effect == INPUT_PRESERVED;
    }
    EACH (port, *ports)
        if (port->formula.kind == FORMULA_OF_INPUT) {
            thneed_port *source = &ports->items[port->formula.source].info;
            source->stage = min_size(source->stage, port->info.stage);
        }
    name_ports(arena, ports, "input", "parameter");
}

void add_ports(struct arena *arena, struct assembly *assembly, struct port_types types)
{
    add_output_ports(arena, assembly, types.outputs);
    add_input_ports(arena, assembly, types.inputs);
}
