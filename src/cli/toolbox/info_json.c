/* thneed info, for scripts. */
#include "cli/describe/info.h"
#include "serialize/model/format.h"
#include "tools/inspect/inspect.h"

static void put_port(struct json_writer *writer, cJSON *json, const thneed_model *model,
                     const struct port *port)
{
    PUT_TEXT(json, "name", port->info.name);
    PUT_TEXT(json, "type", thneed_type_name(port->info.type));
    if (port->info.rank)
        PUT_SIZES(json, "shape", port->info.shape, port->info.rank);
    else
        PUT(json, "shape", cJSON_CreateNull());
    PUT_SIZE(json, "size", port->info.size);
    PUT_SIZE(json, "stage", port->info.stage);
    PUT_FLAG(json, "optional", port->info.optional);
    cJSON *source = PUT(json, "fed_back", port->info.fed_back ? cJSON_CreateObject() : cJSON_CreateNull());
    if (port->info.fed_back) {
        PUT_TEXT(source, "output", model->outputs.items[port->feedback_output].info.name);
        PUT_SIZE(source, "offset", port->feedback_offset);
    }
}

static void put_ports(struct json_writer *writer, cJSON *array, const thneed_model *model,
                      const port_list *ports)
{
    EACH (port, *ports)
        put_port(writer, PUT_OBJECT(array, NULL), model, port);
}

static void put_memory(struct json_writer *writer, cJSON *root, const struct info *info)
{
    const thneed_model *model = info->model;
    cJSON *totals = PUT_OBJECT(root, "memory"), *state = PUT_ARRAY(root, "state");
    for (enum role role = 0; role < ROLE_COUNT; role++)
        PUT_SIZE(totals, role_names[role], model_role_size(model, role));
    PUT_SIZE(totals, "objects", model->allocations.count);
    EACH (allocation, model->allocations) {
        size_t index = INDEX_IN(model->allocations, allocation);
        size_t size = allocation_role_size(allocation, ROLE_STATE);
        if (size == 0)
            continue;
        cJSON *json = PUT_OBJECT(state, NULL);
        PUT_SIZE(json, "object", index);
        PUT_TEXT(json, "kind", allocation->image.type ? "image" : "buffer");
        PUT_SIZE(json, "size", size);
        PUT_SIZE(json, "object_size", allocation->size);
        PUT_INDEX(json, "rotation", info->rotation_of[index]);
    }
    cJSON *rotations = PUT_ARRAY(root, "rotations");
    EACH (rotation, model->rotations)
        PUT_SIZES(rotations, NULL, rotation->items, rotation->count);
}

static void put_targets(struct json_writer *writer, cJSON *array, const struct info *info)
{
    EACH (target, info->model->targets) {
        size_t index = INDEX_IN(info->model->targets, target);
        cJSON *json = PUT_OBJECT(array, NULL);
        put_target_names(writer, json, target);
        PUT_FLAG(json, "unnamed", target_is_unknown(target));
        PUT_TEXT(json, "submission", submission_names[target->submission]);
        PUT_SIZE(json, "binaries", info->binary_counts[index]);
        PUT_SIZE(json, "binaries_size", info->binary_sizes[index]);
    }
}

static void put_programs(struct json_writer *writer, cJSON *array, const struct info *info)
{
    EACH (program, info->model->programs) {
        cJSON *json = PUT_OBJECT(array, NULL);
        PUT_TEXT(json, "form", program_form(program));
        PUT_SIZE(json, "size", program_units_size(program));
        PUT_TEXT(json, "options", program->options);
        PUT_SIZE(json, "launches", info->outline.program_launches[INDEX_IN(info->model->programs, program)]);
        cJSON *targets = PUT_ARRAY(json, "targets");
        EACH (binary, program->binaries)
            PUT_SIZE(targets, NULL, binary->target);
    }
}

static void put_commands(struct json_writer *writer, cJSON *root, const struct info *info)
{
    const thneed_model *model = info->model;
    cJSON *launches = PUT_ARRAY(root, "launches"), *transfers = PUT_ARRAY(root, "transfers");
    EACH (command, model->commands) {
        size_t index = INDEX_IN(model->commands, command);
        cJSON *json = PUT_OBJECT(command->operation == OP_LAUNCH ? launches : transfers, NULL);
        if (command->operation == OP_LAUNCH) {
            put_launch_facts(writer, json, &command->launch, info->outline.launch_numbers[index]);
            PUT_SIZES(json, "offset", command->launch.offset, command->launch.dimensions);
        } else {
            PUT_TEXT(json, "op", operation_names[command->operation]);
            PUT_TEXT(json, "name", command_name(info->arena, model, command));
            PUT_SIZE(json, "size", transfer_size(model, command));
        }
        PUT_SIZE(json, "command", index);
        PUT_SIZE(json, "stage", command->stage);
        PUT_INDEX(json, "phase", command->phase ? command->phase - 1 : NONE);
        index_list objects = command_objects(info, command);
        PUT_SIZES(json, "objects", objects.items, objects.count);
    }
}

static void put_summary(struct json_writer *writer, cJSON *root, const struct info *info)
{
    const thneed_model *model = info->model;
    PUT_SIZE(root, "file_size", model->file.bytes.size);
    PUT_TEXT(root, "app", model->app);
    PUT_SIZE(root, "recorded_frames", model->frames.count);
    PUT_SIZE(root, "launch_count", info->outline.counts[OP_LAUNCH]);
    PUT_SIZE(root, "stages", model->stage_count);
    PUT_SIZE(root, "phases", model->phase_count);
    cJSON *steps = PUT_ARRAY(root, "host_steps"), *warnings = PUT_ARRAY(root, "warnings");
    for (size_t stage = 1; stage < model->stage_count; stage++)
        PUT_TEXT(steps, NULL, thneed_model_host_step(model, stage));
    EACH (warning, model->warnings)
        PUT_TEXT(warnings, NULL, *warning);
}

thneed_status info_print_json(const struct info *info)
{
    struct json_writer *writer = &(struct json_writer){0};
    cJSON *root = cJSON_CreateObject();
    put_summary(writer, root, info);
    put_ports(writer, PUT_ARRAY(root, "inputs"), info->model, &info->model->inputs);
    put_ports(writer, PUT_ARRAY(root, "outputs"), info->model, &info->model->outputs);
    put_memory(writer, root, info);
    put_targets(writer, PUT_ARRAY(root, "targets"), info);
    put_programs(writer, PUT_ARRAY(root, "programs"), info);
    cJSON *kernels = PUT_ARRAY(root, "kernels");
    EACH (kernel, info->outline.kernels) {
        cJSON *json = PUT_OBJECT(kernels, NULL);
        PUT_TEXT(json, "kernel", kernel->name);
        PUT_SIZE(json, "launches", kernel->launches);
    }
    put_commands(writer, root, info);
    return tool_print_json(info->tool, writer, root);
}
