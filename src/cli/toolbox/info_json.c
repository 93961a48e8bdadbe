#include "cli/toolbox/info_json.h"

#include "cli/toolbox/tool.h"
#include "serialize/model/format.h"

static struct outline outline;

static void put_port(cJSON *json, const thneed_model *model, const struct port *port)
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

static void put_ports(cJSON *array, const thneed_model *model, const port_list *ports)
{
    EACH (port, *ports)
        put_port(PUT_OBJECT(array, NULL), model, port);
}

static void put_memory(cJSON *root)
{
    const thneed_model *model = tool.model;
    cJSON *totals = PUT_OBJECT(root, "memory"), *state = PUT_ARRAY(root, "state");
    for (enum role role = 0; role < ROLE_COUNT; role++)
        PUT_SIZE(totals, role_names[role], model_role_size(model, role));
    PUT_SIZE(totals, "objects", model->allocations.count);
    ENUMERATE (index, allocation, model->allocations) {
        size_t size = allocation_role_size(allocation, ROLE_STATE);
        if (size == 0)
            continue;
        cJSON *json = PUT_OBJECT(state, NULL);
        PUT_SIZE(json, "object", index);
        PUT_TEXT(json, "kind", allocation->image.type ? "image" : "buffer");
        PUT_SIZE(json, "size", size);
        PUT_SIZE(json, "object_size", allocation->size);
        PUT_INDEX(json, "rotation", outline.rotation_of[index]);
    }
    cJSON *rotations = PUT_ARRAY(root, "rotations");
    EACH (rotation, model->rotations)
        PUT_SIZES(rotations, NULL, rotation->items, rotation->count);
}

static void put_targets(cJSON *array)
{
    ENUMERATE (index, target, tool.model->targets) {
        cJSON *json = PUT_OBJECT(array, NULL);
        put_target_names(writer, json, target);
        PUT_FLAG(json, "unnamed", target_is_unknown(target));
        PUT_TEXT(json, "submission", submission_names[target->submission]);
        PUT_SIZE(json, "binaries", outline.binary_counts[index]);
        PUT_SIZE(json, "binaries_size", outline.binary_sizes[index]);
    }
}

static void put_programs(cJSON *array)
{
    EACH (program, tool.model->programs) {
        cJSON *json = PUT_OBJECT(array, NULL);
        PUT_TEXT(json, "form", program_form(program));
        PUT_SIZE(json, "size", program_units_size(program));
        PUT_TEXT(json, "options", program->options);
        PUT_SIZE(json, "launches", outline.program_launches[INDEX_IN(tool.model->programs, program)]);
        cJSON *targets = PUT_ARRAY(json, "targets");
        EACH (binary, program->binaries)
            PUT_SIZE(targets, NULL, binary->target);
    }
}

static void put_commands(cJSON *root)
{
    const thneed_model *model = tool.model;
    cJSON *launches = PUT_ARRAY(root, "launches"), *transfers = PUT_ARRAY(root, "transfers");
    ENUMERATE (index, command, model->commands) {
        cJSON *json = PUT_OBJECT(command->operation == OP_LAUNCH ? launches : transfers, NULL);
        if (command->operation == OP_LAUNCH) {
            put_launch_facts(writer, json, &command->launch, outline.launch_numbers[index]);
            PUT_SIZES(json, "offset", command->launch.offset, command->launch.dimensions);
        } else {
            PUT_TEXT(json, "op", operation_names[command->operation]);
            PUT_TEXT(json, "name", command_name(&tool.arena, model, command));
            PUT_SIZE(json, "size", transfer_size(model, command));
        }
        PUT_SIZE(json, "command", index);
        PUT_SIZE(json, "entry", command->entry);
        PUT_SIZE(json, "stage", command->stage);
        PUT_INDEX(json, "phase", command->phase ? command->phase - 1 : NONE);
        index_list objects = command_objects(&tool.arena, tool.model, command);
        PUT_SIZES(json, "objects", objects.items, objects.count);
    }
}

static void put_summary(cJSON *root)
{
    const thneed_model *model = tool.model;
    PUT_SIZE(root, "file_size", model->file.bytes.size);
    PUT_TEXT(root, "app", model->app);
    PUT_SIZE(root, "recorded_frames", model->frames.count);
    PUT_FLAG(root, "generated_frames", model->has_generated_frames);
    PUT_TEXT(root, "state_origin", state_origin_names[model->state_origin]);
    PUT_SIZE(root, "launch_count", outline.counts[OP_LAUNCH]);
    cJSON *entries = PUT_ARRAY(root, "entries");
    EACH (name, model->entries)
        PUT_TEXT(entries, NULL, *name);
    PUT_SIZE(root, "stages", model->stage_count);
    PUT_SIZE(root, "phases", model->phase_count);
    cJSON *steps = PUT_ARRAY(root, "host_steps");
    for (size_t stage = 1; stage < model->stage_count; stage++)
        PUT_TEXT(steps, NULL, thneed_model_host_step(model, stage));
    put_words(root, "warnings", model->warnings.items, model->warnings.count);
}

void put_info(const struct outline *given)
{
    outline = *given;
    cJSON *root = json_results();
    put_summary(root);
    put_ports(PUT_ARRAY(root, "inputs"), tool.model, &tool.model->inputs);
    put_ports(PUT_ARRAY(root, "outputs"), tool.model, &tool.model->outputs);
    put_memory(root);
    put_targets(PUT_ARRAY(root, "targets"));
    cJSON *sets = PUT_ARRAY(root, "machine_code");
    EACH (code, tool.model->machine_code)
        PUT_TEXT(sets, NULL, instruction_set_names[code->set]);
    put_programs(PUT_ARRAY(root, "programs"));
    cJSON *kernels = PUT_ARRAY(root, "kernels");
    EACH (kernel, outline.kernels) {
        cJSON *json = PUT_OBJECT(kernels, NULL);
        PUT_TEXT(json, "kernel", kernel->name);
        PUT_SIZE(json, "launches", kernel->launches);
    }
    put_commands(root);
}
