#include "serialize/model/format.h"
#include "tools/inspect/inspect.h"

const char *sizes_text(struct arena *arena, const size_t *sizes, size_t count)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = arena_format(arena, "%s%s%zu", text, i ? "x" : "", sizes[i]);
    return text;
}

const char *local_size_text(struct arena *arena, const struct launch *launch)
{
    return launch->local[0] ? sizes_text(arena, launch->local, launch->dimensions) : "auto";
}

const char *target_text(struct arena *arena, const struct target *target)
{
    return make_printable(
        arena_format(arena, "%s (%s, driver %s)", target->device, target->platform, target->driver));
}

const char *command_name(struct arena *arena, const thneed_model *model, const struct command *command)
{
    if (command->operation == OP_LAUNCH)
        return command->launch.kernel;
    if (command->operation != OP_WRITE && command->operation != OP_READ)
        return operation_names[command->operation];
    const port_list *ports = command->operation == OP_WRITE ? &model->inputs : &model->outputs;
    return arena_format(arena, "%s %s", operation_names[command->operation],
                        ports->items[command->port].info.name);
}

const char *program_form(const struct program *program)
{
    return program->units.count == 0 ? "binary"
           : program->linked         ? "linked"
                                     : unit_kind_names[program->units.items[0].kind];
}

size_t program_units_size(const struct program *program)
{
    size_t size = 0;
    EACH (unit, program->units)
        size += unit->code.size;
    return size;
}

index_list command_objects(struct arena *arena, const thneed_model *model, const struct command *command)
{
    index_list objects = {0};
    EACH_VIEW (view, command)
        *APPEND(arena, objects) = model->views.items[view].allocation;
    return objects;
}

size_t transfer_size(const thneed_model *model, const struct command *command)
{
    return model_region_size(model, command->operation == OP_READ ? &command->source : &command->target);
}

void put_target_names(struct json_writer *writer, cJSON *json, const struct target *target)
{
    PUT_TEXT(json, "name", target->device);
    PUT_TEXT(json, "platform", target->platform);
    PUT_TEXT(json, "driver", target->driver);
}

void put_launch_facts(struct json_writer *writer, cJSON *json, const struct launch *launch, size_t number)
{
    PUT_SIZE(json, "launch", number);
    PUT_TEXT(json, "kernel", launch->kernel);
    PUT_SIZE(json, "program", launch->program);
    PUT_SIZES(json, "global", launch->global, launch->dimensions);
    if (launch->local[0])
        PUT_SIZES(json, "local", launch->local, launch->dimensions);
    else
        PUT(json, "local", cJSON_CreateNull());
}

void put_command_facts(struct json_writer *writer, cJSON *json, struct arena *arena,
                       const thneed_model *model, const struct outline *outline, size_t index)
{
    const struct command *command = &model->commands.items[index];
    PUT_SIZE(json, "command", index);
    PUT_TEXT(json, "op", operation_names[command->operation]);
    PUT_TEXT(json, "name", command_name(arena, model, command));
    if (command->operation == OP_LAUNCH)
        put_launch_facts(writer, json, &command->launch, outline->launch_numbers[index]);
    else
        PUT_SIZE(json, "size", transfer_size(model, command));
    PUT_SIZE(json, "stage", command->stage);
    PUT_INDEX(json, "phase", command->phase ? command->phase - 1 : NONE);
}
