#include "graph/variation.h"

#include <string.h>

const char *thneed_model_entry(const thneed_model *model, size_t index)
{
    return model && index < model->entries.count ? model->entries.items[index] : NULL;
}

static size_t find_name(word_list names, const char *name, size_t length)
{
    EACH (known, names)
        if (strncmp(name, *known, length) == 0 && !(*known)[length])
            return INDEX_IN(names, known);
    return NONE;
}

thneed_status parse_entries(const thneed_model *model, const char *names, entry_set *set)
{
    entry_set named = 0;
    for (const char *name = names; name; name = strchr(name, ',') ? strchr(name, ',') + 1 : NULL) {
        size_t length = strcspn(name, ","), entry = find_name(model->entries, name, length);
        entry = entry == NONE ? find_name(model->entry_aliases, name, length) : entry;
        if (entry == NONE)
            return FAIL(THNEED_ERROR_USAGE, "the model has no entry point named \"%.*s\"", (int)length, name);
        named |= ENTRY_FLAG(entry);
    }
    *set = named;
    return THNEED_OK;
}

entry_set schedule_at(const struct schedule *schedule, size_t frame)
{
    if (!schedule->frames.count)
        return 0;
    size_t once = schedule->frames.count - schedule->repeats;
    return schedule->frames.items[frame < once ? frame : once + (frame - once) % schedule->repeats];
}

size_t command_next_input(const struct command *command, size_t *cursor)
{
    if (*cursor < command->varying.count)
        return command->varying.items[(*cursor)++].input;
    if (command->operation == OP_WRITE)
        return (*cursor)++ == command->varying.count ? command->port : NONE;
    while (command->operation == OP_LAUNCH &&
           *cursor - command->varying.count < command->launch.arguments.count) {
        const struct argument *argument =
            &command->launch.arguments.items[(*cursor)++ - command->varying.count];
        if (argument->kind == ARGUMENT_INPUT)
            return argument->input;
    }
    return NONE;
}

void find_port_entries(const thneed_model *model, entry_set *of_inputs, entry_set *of_outputs)
{
    EACH (command, model->commands) {
        EACH_INPUT(input, command)
        of_inputs[input] |= ENTRY_FLAG(command->entry);
        if (command->operation == OP_READ)
            of_outputs[command->port] |= ENTRY_FLAG(command->entry);
    }
    for (size_t input = model->inputs.count; input-- > 0;)
        if (model->inputs.items[input].formula.kind == FORMULA_OF_INPUT)
            of_inputs[model->inputs.items[input].formula.source] |= of_inputs[input];
}

static size_t *locate_field(struct command *command, struct varying varying)
{
    struct box *source = &command->source.box, *target = &command->target.box;
    size_t *fields[] = {command->launch.global, command->launch.offset, source->origin, target->origin,
                        (command->operation == OP_READ ? source : target)->extent};
    return &fields[varying.field][varying.axis];
}

size_t command_field(const struct command *command, struct varying varying)
{
    return *locate_field((struct command *)command, varying);
}

void command_set_field(struct command *command, struct varying varying, size_t value)
{
    *locate_field(command, varying) = value;
    if (varying.field == FIELD_EXTENT && command->operation == OP_COPY)
        command->source.box.extent[varying.axis] = value;
}

uint64_t number_in(const void *bytes, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes, min_size(size, sizeof number));
    return number;
}

void formula_evaluate(const struct formula *formula, struct bytes initial, uint64_t x, uint8_t *value)
{
    if (formula->later.size) {
        memcpy(value, x ? formula->later.data : initial.data, initial.size);
        return;
    }
    x += formula->shift;
    x = (formula->modulo ? x % formula->modulo : x) / formula->divisor;
    uint64_t whole = x * (uint64_t)formula->scale + (uint64_t)formula->bias;
    double real = (double)(int64_t)whole / (double)max_size(formula->denominator, 1);
    float single = (float)real;
    const void *forms[] = {&whole, &single, &real};
    memcpy(value, forms[formula->denominator ? initial.size / sizeof single : 0], initial.size);
}
