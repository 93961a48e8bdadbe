#include "distill/draft.h"

struct assembler {
    struct draft *draft;
    index_list *inputs_at, *outputs_at; /* for each column, its channels */
    size_t *staging; /* for each output, the view that keeps its bytes on the device, plus one */
};

static void give_shape(const struct draft *draft, const struct channel *channel, thneed_port *port)
{
    if (channel->argument != NONE || !channel_view(draft, channel)->image.type ||
        port->type == THNEED_TYPE_UNKNOWN)
        return;
    const size_t *extent = channel_region(draft, channel)->box.extent;
    size_t *shape = NEW(draft->arena, size_t, 4);
    for (size_t axis = 3; axis-- > 0;)
        if (port->rank || extent[axis] > 1 || axis == 0)
            shape[port->rank++] = extent[axis];
    shape[port->rank++] =
        image_pixel_size(&channel_view(draft, channel)->image) / thneed_type_size(port->type);
    port->shape = shape;
}

static port_list make_ports(struct draft *draft, channel_list *channels, const char *required_name,
                            const char *optional_name)
{
    port_list ports = {0};
    size_t counts[2] = {0};
    EACH (channel, *channels) {
        channel->port = channel->fate == FATE_SAME ? channels->items[channel->source].port : NONE;
        size_t stage = column_of(draft, channel)->stage;
        if (channel->fate == FATE_SAME) {
            struct port *same = &ports.items[channel->port];
            same->info.stage = min_size(same->info.stage, stage);
            same->is_preserved &= channel->is_preserved;
        }
        if (channel->fate != FATE_REQUIRED && channel->fate != FATE_OPTIONAL)
            continue;
        bool optional = channel->fate == FATE_OPTIONAL;
        channel->port = ports.count;
        struct port *port = APPEND(draft->arena, ports);
        port->info = (thneed_port){.size = channel->size,
                                   .type = channel->type,
                                   .stage = stage,
                                   .optional = optional,
                                   .fed_back = channel->fed_back};
        port->info.name =
            arena_format(draft->arena, "%s%zu", optional ? optional_name : required_name, counts[optional]++);
        give_shape(draft, channel, &port->info);
        port->is_preserved = channel->is_preserved;
        if (channels == &draft->inputs && (optional || channel->fed_back))
            port->initial = channel->values[0];
        if (channel->fed_back) {
            port->feedback_output = draft->outputs.items[channel->source].port;
            port->feedback_offset = channel->source_offset;
        }
    }
    return ports;
}

/* The source may be overwritten before the app uploads its bytes again. */
static size_t add_staging(struct draft *draft, size_t size)
{
    struct allocation *allocation = APPEND(draft->arena, draft->model.allocations);
    allocation->size = size;
    *APPEND(draft->arena, allocation->ranges) = (struct range){.size = size, .role = ROLE_SCRATCH};
    *APPEND(draft->arena, draft->model.views) =
        (struct view){.allocation = draft->model.allocations.count - 1, .size = size};
    return draft->model.views.count - 1;
}

static void add_command(struct draft *draft, struct command command, size_t stage)
{
    command.stage = stage;
    *APPEND(draft->arena, draft->model.commands) = command;
}

static void add_reads(const struct assembler *assembler, size_t index, size_t stage)
{
    struct draft *draft = assembler->draft;
    const struct channel *output = &draft->outputs.items[index];
    EACH (read, column_of(draft, output)->commands) {
        struct command command = *read;
        command.port = output->port;
        if (output->fate != FATE_DROPPED)
            add_command(draft, command, stage);
        command.operation = OP_COPY;
        command.target = (struct region){assembler->staging[index] - 1, linear_box(0, output->size)};
        if (assembler->staging[index])
            add_command(draft, command, stage);
    }
}

static void add_operation_or_write(const struct assembler *assembler, size_t column, struct command command)
{
    struct draft *draft = assembler->draft;
    EACH (index, assembler->inputs_at[column]) {
        const struct channel *input = &draft->inputs.items[*index];
        if (input->fate == FATE_DROPPED)
            return;
        if (input->argument != NONE) {
            command.launch.arguments.items[input->argument] =
                (struct argument){ARGUMENT_INPUT, .input = input->port};
        } else if (input->fate == FATE_COPY) {
            command.operation = OP_COPY;
            command.source = (struct region){assembler->staging[input->source] - 1,
                                             linear_box(input->source_offset, input->size)};
        } else {
            command.port = input->port;
        }
    }
    add_command(draft, command, draft->columns.items[column].stage);
}

/* A witness is listed under the column of its output's operation. */
static size_t column_to_read_at(const struct draft *draft, const struct channel *output)
{
    size_t column = output->column;
    while (output->is_witness && draft->columns.items[column].slot != NONE)
        column--;
    return column;
}

void assemble_model(struct draft *draft)
{
    thneed_model *model = &draft->model;
    model->outputs = make_ports(draft, &draft->outputs, "output", "intermediate");
    model->inputs = make_ports(draft, &draft->inputs, "input", "parameter");
    struct assembler assembler = {draft, NEW(draft->arena, index_list, draft->columns.count),
                                  NEW(draft->arena, index_list, draft->columns.count),
                                  NEW(draft->arena, size_t, draft->outputs.count)};
    EACH (input, draft->inputs) {
        *APPEND(draft->arena, assembler.inputs_at[input->column]) = INDEX_IN(draft->inputs, input);
        if (input->fate == FATE_COPY && !assembler.staging[input->source])
            assembler.staging[input->source] =
                add_staging(draft, draft->outputs.items[input->source].size) + 1;
    }
    EACH (output, draft->outputs)
        *APPEND(draft->arena, assembler.outputs_at[column_to_read_at(draft, output)]) =
            INDEX_IN(draft->outputs, output);
    model->commands = (__typeof__(model->commands)){0};
    EACH (column, draft->columns) {
        size_t index = INDEX_IN(draft->columns, column);
        EACH (output, assembler.outputs_at[index])
            add_reads(&assembler, *output, column->stage);
        EACH (command, column->commands)
            if (command->operation != OP_READ)
                add_operation_or_write(&assembler, index, *command);
    }
    model->stage_count = LAST(draft->columns).stage + 1;
}
