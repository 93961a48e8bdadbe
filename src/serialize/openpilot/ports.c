#include "serialize/openpilot/reader.h"

#include <string.h>

/* Every addition moves the launches, and looks through the names. */
enum { MAX_PORTS = 1024, MAX_NAME_SIZE = 1024 };

/* The kernels that SNPE begins and ends with. The format has no other word of its ports. */
static const char FIRST_KERNEL[] = "zero_pad_image_float", LAST_KERNEL[] = "image2d_to_buffer_float";

thneed_status openpilot_add_port(thneed_model *model, enum operation operation, const char *name, size_t view,
                                 size_t size, thneed_type type)
{
    bool is_input = operation == OP_WRITE;
    port_list *ports = is_input ? &model->inputs : &model->outputs;
    if (ports->count == MAX_PORTS)
        return FAIL(THNEED_ERROR_FORMAT, "it has more inputs or outputs than the limit of %d", MAX_PORTS);
    for (size_t number = ports->count; name && (!*name || port_find(ports, name) != NONE); number++)
        name = arena_format(&model->arena, "%s%zu", is_input ? "input" : "output", number);
    struct port *port = name ? APPEND(&model->arena, *ports) : NULL;
    if (!port || !APPEND(&model->arena, model->commands))
        return FAIL_MEMORY();
    struct region region =
        size == NONE ? whole_region(model, view) : view_region(model, view, (struct span){0, size});
    size = size == NONE ? model_region_size(model, &region) : size;
    port->info =
        (thneed_port){name, size, size % thneed_type_size(type) ? THNEED_TYPE_UNKNOWN : type, .rank = 0};
    /* Writes come before the launches, and reads after them. */
    struct command *command = is_input ? &model->commands.items[ports->count - 1] : &LAST(model->commands);
    memmove(command + 1, command, (size_t)(&LAST(model->commands) - command) * sizeof *command);
    *command = (struct command){operation, .port = ports->count - 1};
    *(is_input ? &command->target : &command->source) = region;
    return THNEED_OK;
}

static thneed_status read_port(struct openpilot_reader *reader, const cJSON *json, enum operation operation)
{
    size_t view = openpilot_find_view(reader, NEED("buffer_id")), size = SIZE(NEED("size"));
    struct bytes name = openpilot_bytes(reader, FIND("name"));
    TRY(reader->json.status);
    if (view == NONE)
        return FAIL(THNEED_ERROR_FORMAT, "its buffer_id names no object");
    if (name.size > MAX_NAME_SIZE)
        return FAIL(THNEED_ERROR_FORMAT, "its name is longer than the limit of %d", MAX_NAME_SIZE);
    const struct view *place = &reader->model->views.items[view];
    if (size == 0 || size > place->size)
        return FAIL(THNEED_ERROR_FORMAT, "it has %zu bytes, and its object %zu", size, place->size);
    return openpilot_add_port(reader->model, operation, name.size ? make_printable((char *)name.data) : "",
                              view, size, reader->types.items[view]);
}

static thneed_status read_input(struct openpilot_reader *reader, const cJSON *json)
{
    return read_port(reader, json, OP_WRITE);
}

static thneed_status read_output(struct openpilot_reader *reader, const cJSON *json)
{
    return read_port(reader, json, OP_READ);
}

/* NONE unless the launch has exactly one. */
static size_t find_plain_buffer(const thneed_model *model, const struct command *launch)
{
    size_t found = NONE;
    EACH_VIEW (view, launch) {
        if (model->views.items[view].image.type || view == found)
            continue;
        if (found != NONE)
            return NONE;
        found = view;
    }
    return found;
}

static thneed_status warn(thneed_model *model, const char *what, const char *kernel)
{
    const char *warning = arena_format(
        &model->arena,
        "%s is unknown, for want of a launch of %s with one plain buffer. Name it with thneed convert", what,
        kernel);
    if (!warning || !APPEND(&model->arena, model->warnings))
        return FAIL_MEMORY();
    LAST(model->warnings) = warning;
    return THNEED_OK;
}

static thneed_status follow_convention(struct openpilot_reader *reader)
{
    thneed_model *model = reader->model;
    size_t output = NONE;
    bool lacks_input = false;
    for (size_t number = 0; number + model->inputs.count < model->commands.count; number++) {
        const struct command *launch = &model->commands.items[number + model->inputs.count];
        size_t view = find_plain_buffer(model, launch);
        bool is_first = strcmp(launch->launch.kernel, FIRST_KERNEL) == 0;
        output = strcmp(launch->launch.kernel, LAST_KERNEL) == 0 ? view : output;
        lacks_input |= is_first && view == NONE;
        if (is_first && view != NONE)
            TRY(openpilot_add_port(model, OP_WRITE, "", view, NONE, reader->types.items[view]));
    }
    if (lacks_input || model->inputs.count == 0)
        TRY(warn(model, "an input", FIRST_KERNEL));
    return output == NONE ? warn(model, "the output", LAST_KERNEL)
                          : openpilot_add_port(model, OP_READ, "", output, NONE, reader->types.items[output]);
}

/* Their writes are the first commands. */
static void reverse_inputs(thneed_model *model)
{
    for (size_t low = 0, high = model->inputs.count; low + 1 < high--; low++) {
        struct port port = model->inputs.items[low];
        model->inputs.items[low] = model->inputs.items[high];
        model->inputs.items[high] = port;
        model->commands.items[low].port = high;
        model->commands.items[high].port = low;
    }
}

thneed_status openpilot_read_ports(struct openpilot_reader *reader, const cJSON *json)
{
    bool has_lists = FIND("inputs") || FIND("outputs");
    bool is_reversed = json_flag(&reader->json, FIND("reversed_inputs"));
    reader->model->app = is_reversed ? "an export for openpilot"
                         : has_lists ? OPENPILOT_APP "tinygrad era"
                                     : OPENPILOT_APP "SNPE era";
    if (!has_lists)
        return follow_convention(reader);
    TRY(openpilot_read_each(reader, FIND("inputs"), read_input));
    if (is_reversed)
        reverse_inputs(reader->model);
    return openpilot_read_each(reader, FIND("outputs"), read_output);
}
