#include "distill/ports/ports.h"

#include <string.h>

struct assembler {
    struct arena *arena;
    struct assembly *assembly;
    index_list *inputs_at, *outputs_at; /* for each of the layout's commands, its candidates */
    /* For each candidate, the view that keeps its bytes on the device, plus one */
    size_t *kept_inputs, *kept_outputs;
};

/* The source may be overwritten before the app uploads its bytes again. */
static void keep(const struct assembler *assembler, size_t *view, struct range range)
{
    thneed_model *model = &assembler->assembly->model;
    if (!*view) {
        *APPEND(assembler->arena, model->views) =
            (struct view){.allocation = model->allocations.count, .size = range.size};
        struct allocation *allocation = APPEND(assembler->arena, model->allocations);
        allocation->size = range.size;
        *APPEND(assembler->arena, allocation->ranges) = range;
        *view = model->views.count;
    }
    if (range.role == ROLE_STATE)
        model->allocations.items[model->views.items[*view - 1].allocation].ranges.items[0] = range;
}

static void keep_sources(const struct assembler *assembler, size_t index)
{
    const struct port_plan *plan = &assembler->assembly->plan;
    const struct candidate *input = &plan->candidates->inputs.items[index];

    uint8_t *before_first = NULL;
    EACH (part, plan->inputs[index].parts) {
        if (part->kind == FROM_LAST_TIME) {
            before_first = before_first ? before_first : NEW(assembler->arena, uint8_t, input->size);
            const uint8_t *first = own_command(input->recorded)->events[0]->data.data + input->offset;
            memcpy(before_first + part->source_offset, first + part->span.start, span_size(part->span));
            keep(assembler, &assembler->kept_inputs[index],
                 (struct range){0, input->size, ROLE_STATE, {before_first, input->size}});
            continue;
        }
        bool is_output = part->kind == FROM_OUTPUT;
        const struct candidate *source =
            &(is_output ? plan->candidates->outputs : plan->candidates->inputs).items[part->source];
        keep(assembler, &(is_output ? assembler->kept_outputs : assembler->kept_inputs)[part->source],
             (struct range){.size = source->size,
                            .role = source->recorded->entry == input->recorded->entry ? ROLE_SCRATCH
                                                                                      : ROLE_STATE});
    }
}

static struct region kept_region(size_t view, size_t offset, size_t size)
{
    return (struct region){view - 1, linear_box(offset, size)};
}

/* With the scalars, sizes and offsets that inputs give. */
static void add_command(const struct assembler *assembler, struct command command, size_t index)
{
    const struct assembly *assembly = assembler->assembly;
    command.stage = assembly->plan.stages[index];
    if (command.operation == OP_LAUNCH && assembler->inputs_at[index].count)
        DETACH(assembler->arena, command.launch.arguments);
    bool is_transfer = assembly->plan.candidates->layout->commands.items[index].recorded.operand != NONE;
    EACH (input, assembler->inputs_at[index]) {
        const struct candidate *candidate = &assembly->plan.candidates->inputs.items[*input];
        struct varying varying = {candidate->field.field, candidate->field.axis,
                                  assembly->input_ports[*input]};
        if (is_field(candidate))
            *APPEND(assembler->arena, command.varying) = varying;
        else if (!is_transfer)
            command.launch.arguments.items[candidate->argument] =
                (struct argument){ARGUMENT_INPUT, .input = varying.input};
    }
    *APPEND(assembler->arena, assembler->assembly->model.commands) = command;
}

static void add_reads(const struct assembler *assembler, size_t index, size_t output)
{
    const struct assembly *assembly = assembler->assembly;
    const struct candidate *candidate = &assembly->plan.candidates->outputs.items[output];
    EACH (read, candidate->transfers) {
        struct command command = *read;
        command.port = assembly->output_ports[output];
        command.stage = assembly->plan.stages[index];
        if (is_preview(candidate) && command.port != NONE)
            *APPEND(assembler->arena, assembler->assembly->model.commands) = command;
        else if (command.port != NONE)
            add_command(assembler, command, index);
        command.operation = OP_COPY;
        command.target = kept_region(assembler->kept_outputs[output], 0, candidate->size);
        if (assembler->kept_outputs[output])
            add_command(assembler, command, index);
    }
}

static void add_copies(const struct assembler *assembler, size_t index, size_t input, struct command write)
{
    const moved_part_list *parts = &assembler->assembly->plan.inputs[input].parts;
    EACH (part, *parts) {
        size_t view = part->kind == FROM_OUTPUT
                          ? assembler->kept_outputs[part->source]
                          : assembler->kept_inputs[part->kind == FROM_INPUT ? part->source : input];
        struct command copy = write;
        if (part->kind == FROM_INPUT) {
            copy.port = assembler->assembly->input_ports[part->source];
            copy.target = kept_region(view, 0, assembler->assembly->model.inputs.items[copy.port].info.size);
            add_command(assembler, copy, index);
        }
        copy.operation = OP_COPY;
        copy.target = write.target;
        copy.source = kept_region(view, part->source_offset, span_size(part->span));
        if (parts->count > 1)
            copy.target.box =
                linear_box(write.target.box.origin[0] + part->span.start, span_size(part->span));
        add_command(assembler, copy, index);
    }
}

static void add_writes(const struct assembler *assembler, size_t index, size_t input)
{
    const struct assembly *assembly = assembler->assembly;
    const struct candidate *candidate = &assembly->plan.candidates->inputs.items[input];
    EACH (write, candidate->transfers) {
        struct command command = *write;
        command.port = assembly->input_ports[input];
        if (command.port != NONE)
            add_command(assembler, command, index);
        add_copies(assembler, index, input, command);
        command.operation = OP_COPY;
        command.source = command.target;
        command.target = kept_region(assembler->kept_inputs[input], 0, candidate->size);
        if (command.port == NONE && assembler->kept_inputs[input])
            add_command(assembler, command, index);
    }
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
    struct assembler assembler = {arena,
                                  assembly,
                                  NEW(arena, index_list, layout->commands.count),
                                  NEW(arena, index_list, layout->commands.count),
                                  NEW(arena, size_t, candidates->inputs.count),
                                  NEW(arena, size_t, candidates->outputs.count)};
    ENUMERATE (i, input, candidates->inputs) {
        *APPEND(arena, assembler.inputs_at[input->command]) = i;
        keep_sources(&assembler, i);
    }
    ENUMERATE (i, output, candidates->outputs)
        *APPEND(arena, assembler.outputs_at[command_to_read_at(layout, output)]) = i;
    ENUMERATE (index, placed, layout->commands) {
        EACH (output, assembler.outputs_at[index])
            add_reads(&assembler, index, *output);
        EACH (input, assembler.inputs_at[index])
            if (!is_scalar(&candidates->inputs.items[*input]))
                add_writes(&assembler, index, *input);
        if (placed->recorded.operand == NONE)
            EACH (variant, placed->variants)
                add_command(&assembler, *variant, index);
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
    add_ports(arena, &assembly, types);
    add_commands(arena, &assembly);
    return assembly;
}
