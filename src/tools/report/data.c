#include "serialize/model/format.h"
#include "tools/report/report.h"

#include <string.h>

struct builder {
    bool out_of_memory;
    struct arena *arena;
    const thneed_model *model;
    const struct report_subject *subject;
    struct flow flow;
};

/* Any bytes as text that JSON can hold: U+FFFD stands for each that is not UTF-8, and U+2400 for NUL. */
static const char *text_from_bytes(struct arena *arena, struct bytes bytes)
{
    char *text = arena_allocate(arena, bytes.size + 1, sizeof "\uFFFD" - 1), *end = text;
    const char *terminated = arena_copy(arena, bytes.data, bytes.size);
    for (size_t i = 0; i < bytes.size;) {
        size_t size = utf8_character_size(terminated + i);
        if (size)
            end = mempcpy(end, bytes.data + i, size);
        else
            end = stpcpy(end, bytes.data[i] ? "\uFFFD" : "\u2400");
        i += max_size(size, 1);
    }
    return text;
}

static void put_name(struct builder *writer, cJSON *json, const char *key, const char *text)
{
    PUT_TEXT(json, key, text_from_bytes(writer->arena, bytes_of_text(text)));
}

static void put_target(struct builder *writer, cJSON *json, const struct target *target)
{
    put_name(writer, json, "platform", target->platform);
    put_name(writer, json, "device", target->device);
    put_name(writer, json, "driver", target->driver);
}

static void put_timing(struct builder *writer, cJSON *root)
{
    const struct timeline *timeline = writer->subject->timeline;
    cJSON *json = PUT(root, "timing", timeline ? cJSON_CreateObject() : cJSON_CreateNull());
    if (!timeline)
        return;
    put_target(writer, json, &timeline->device);
    put_name(writer, json, "inputs", writer->subject->inputs);
    PUT_SIZE(json, "frames", timeline->frames.count);
    PUT_NUMBER(json, "frame_seconds", timeline->span);
    PUT_NUMBER(json, "busy_seconds", timeline->busy);
}

static void put_summary(struct builder *writer, cJSON *root)
{
    const thneed_model *model = writer->model;
    put_name(writer, root, "name", writer->subject->name);
    put_name(writer, root, "app", model->app);
    PUT_SIZE(root, "file_size", model->file.bytes.size);
    PUT_SIZE(root, "stages", model->stage_count);
    PUT_SIZE(root, "phases", model->phase_count);
    cJSON *warnings = PUT_ARRAY(root, "warnings"), *notes = PUT_ARRAY(root, "notes");
    EACH (warning, model->warnings)
        put_name(writer, warnings, NULL, *warning);
    EACH (note, writer->subject->notes)
        put_name(writer, notes, NULL, *note);
    cJSON *targets = PUT_ARRAY(root, "targets"), *memory = PUT_OBJECT(root, "memory");
    EACH (target, model->targets)
        put_target(writer, PUT_OBJECT(targets, NULL), target);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        PUT_SIZE(memory, role_names[role], model_role_size(model, role));
}

static void put_ports(struct builder *writer, cJSON *array, const port_list *ports)
{
    EACH (port, *ports) {
        cJSON *json = PUT_OBJECT(array, NULL);
        put_name(writer, json, "name", port->info.name);
        PUT_TEXT(json, "type", thneed_type_name(port->info.type));
        PUT_SIZES(json, "shape", port->info.shape, port->info.rank);
        PUT_SIZE(json, "size", port->info.size);
        PUT_FLAG(json, "optional", port->info.optional);
        PUT_INDEX(json, "fed_back_from", port->info.fed_back ? port->feedback_output : NONE);
    }
}

static void put_objects(struct builder *writer, cJSON *array)
{
    EACH (allocation, writer->model->allocations) {
        cJSON *json = PUT_OBJECT(array, NULL);
        PUT_TEXT(json, "kind", allocation->image.type ? "image" : "buffer");
        PUT_SIZE(json, "size", allocation->size);
        for (enum role role = 0; role < ROLE_COUNT; role++)
            PUT_SIZE(json, role_names[role], allocation_role_size(allocation, role));
    }
}

static void put_programs(struct builder *writer, cJSON *array)
{
    EACH (program, writer->model->programs) {
        cJSON *json = PUT_OBJECT(array, NULL), *units = PUT_ARRAY(json, "units");
        put_name(writer, json, "options", program->options);
        PUT_SIZE(json, "binaries", program->binaries.count);
        EACH (unit, program->units) {
            cJSON *entry = PUT_OBJECT(units, NULL);
            PUT_TEXT(entry, "kind", unit_kind_names[unit->kind]);
            PUT_SIZE(entry, "size", unit->code.size);
            put_name(writer, entry, "options", unit->options);
            if (unit->kind == UNIT_SOURCE)
                PUT_TEXT(entry, "source", text_from_bytes(writer->arena, unit->code));
        }
    }
}

static void put_view(struct builder *writer, cJSON *json, size_t command, size_t index)
{
    const struct view *view = &writer->model->views.items[index];
    const struct footprint *footprint = effect_footprint(&writer->subject->analysis->effects[command], index);
    PUT_SIZE(json, "object", view->allocation);
    PUT_SIZE(json, "offset", view->offset);
    PUT_SIZE(json, "size", view->size);
    PUT_SIZE(json, "reads", footprint ? spans_size(footprint->reads) : 0);
    PUT_SIZE(json, "writes", footprint ? spans_size(footprint->writes) : 0);
    if (view->image.type)
        PUT_SIZES(json, "image", view->image.extent, view->image.extent[2] > 1 ? 3 : 2);
}

static void put_argument(struct builder *writer, cJSON *json, size_t command, size_t index)
{
    const struct argument *argument = &writer->model->commands.items[command].launch.arguments.items[index];
    PUT_TEXT(json, "kind", argument_kind_names[argument->kind]);
    if (argument->kind == ARGUMENT_VIEW) {
        put_view(writer, json, command, argument->view);
        PUT_TEXT(json, "type", thneed_type_name(writer->subject->analysis->types[command][index]));
    } else if (argument->kind == ARGUMENT_SCALAR) {
        PUT_TEXT(json, "bytes", arena_hex(writer->arena, argument->scalar));
    } else if (argument->kind == ARGUMENT_INPUT) {
        PUT_SIZE(json, "port", argument->input);
    } else if (argument->kind == ARGUMENT_LOCAL) {
        PUT_SIZE(json, "size", argument->local_size);
    } else if (argument->kind == ARGUMENT_SAMPLER) {
        PUT_SIZES(json, "sampler", argument->sampler, 3);
    }
}

static void put_launch(struct builder *writer, cJSON *json, size_t command)
{
    const struct launch *launch = &writer->model->commands.items[command].launch;
    PUT_SIZE(json, "launch", writer->subject->analysis->launch_numbers[command]);
    put_name(writer, json, "kernel", launch->kernel);
    PUT_SIZE(json, "program", launch->program);
    PUT_SIZES(json, "global", launch->global, launch->dimensions);
    PUT_SIZES(json, "local", launch->local, launch->local[0] ? launch->dimensions : 0);
    PUT_SIZES(json, "offset", launch->offset, launch->dimensions);
    PUT_FLAG(json, "traced", writer->subject->analysis->effects[command].is_traced);
    cJSON *arguments = PUT_ARRAY(json, "arguments");
    for (size_t i = 0; i < launch->arguments.count; i++)
        put_argument(writer, PUT_OBJECT(arguments, NULL), command, i);
}

static void put_transfer(struct builder *writer, cJSON *json, size_t index)
{
    const struct command *command = &writer->model->commands.items[index];
    enum operation operation = command->operation;
    if (operation == OP_READ || operation == OP_COPY)
        put_view(writer, PUT_OBJECT(json, "source"), index, command->source.view);
    if (operation != OP_READ)
        put_view(writer, PUT_OBJECT(json, "target"), index, command->target.view);
    if (operation == OP_READ || operation == OP_WRITE)
        PUT_SIZE(json, "port", command->port);
    if (operation == OP_FILL)
        PUT_TEXT(json, "pattern", arena_hex(writer->arena, command->pattern));
}

static void put_commands(struct builder *writer, cJSON *array)
{
    const struct timeline *timeline = writer->subject->timeline;
    ENUMERATE (index, command, writer->model->commands) {
        cJSON *json = PUT_OBJECT(array, NULL);
        PUT_TEXT(json, "op", operation_names[command->operation]);
        PUT_SIZE(json, "stage", command->stage);
        PUT_INDEX(json, "phase", command->phase ? command->phase - 1 : NONE);
        PUT(json, "seconds",
            timeline ? cJSON_CreateNumber(timeline->timings[index].duration) : cJSON_CreateNull());
        PUT_SIZE(json, "weights", writer->flow.weights_read[index]);
        if (command->operation == OP_LAUNCH)
            put_launch(writer, json, index);
        else
            put_transfer(writer, json, index);
    }
}

static void put_flow(struct builder *writer, cJSON *root)
{
    cJSON *edges = PUT_ARRAY(root, "edges"), *values = PUT_ARRAY(root, "values");
    EACH (edge, writer->flow.edges) {
        cJSON *json = PUT_OBJECT(edges, NULL);
        PUT_SIZE(json, "first_writer", edge->first);
        PUT_SIZE(json, "last_writer", edge->last);
        PUT_SIZE(json, "reader", edge->reader);
        PUT_SIZE(json, "object", edge->allocation);
        PUT_SIZE(json, "size", edge->size);
        PUT_FLAG(json, "carried", edge->is_carried);
    }
    EACH (value, writer->flow.values) {
        cJSON *json = PUT_OBJECT(values, NULL);
        struct span hull = spans_hull(value->bytes);
        PUT_SIZE(json, "object", value->allocation);
        PUT_SIZE(json, "start", hull.start);
        PUT_SIZE(json, "end", hull.end);
        PUT_SIZE(json, "size", spans_size(value->bytes));
        PUT_SIZE(json, "writer", value->writer);
        PUT_INDEX(json, "last_reader", value->last_reader);
        PUT_INDEX(json, "carried_reader", value->carried_reader);
    }
}

cJSON *report_data(struct json_writer *writer, struct arena *arena, const struct report_subject *subject)
{
    const thneed_model *model = subject->analysis->model;
    struct builder builder = {false, arena, model, subject, flow_trace(arena, subject->analysis)};
    cJSON *root = cJSON_CreateObject();
    put_summary(&builder, root);
    put_timing(&builder, root);
    put_ports(&builder, PUT_ARRAY(root, "inputs"), &model->inputs);
    put_ports(&builder, PUT_ARRAY(root, "outputs"), &model->outputs);
    put_objects(&builder, PUT_ARRAY(root, "objects"));
    put_commands(&builder, PUT_ARRAY(root, "commands"));
    put_flow(&builder, root);
    put_programs(&builder, PUT_ARRAY(root, "programs"));
    writer->out_of_memory |= builder.out_of_memory;
    return root;
}
