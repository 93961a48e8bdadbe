/* The file as a whole, its programs and its launches. */
#include "serialize/model/format.h"
#include "serialize/openpilot/reader.h"

#include <string.h>

bool looks_like_openpilot(struct bytes file)
{
    size_t start = sizeof(uint32_t);
    return file.size > start + 1 && file.data[start] == '{' && file.data[start + 1] &&
           strchr("\" \r\n\t}", file.data[start + 1]);
}

/* NULL when memory runs out. */
static struct program *program_named(struct openpilot_reader *reader, const char *name)
{
    thneed_model *model = reader->model;
    uint64_t key = hash_bytes(0, bytes_of_text(name));
    size_t index = table_get(&reader->program_by_name, key);
    if (index != NONE)
        return &model->programs.items[index];
    return table_set(&reader->program_by_name, &model->arena, key, model->programs.count)
               ? APPEND(&model->arena, model->programs)
               : NULL;
}

static thneed_status read_sources(struct openpilot_reader *reader, const cJSON *sources)
{
    if (sources && !cJSON_IsObject(sources))
        json_fail(&reader->json, sources, "an object");
    TRY(reader->json.status);
    for (const cJSON *source = sources ? sources->child : NULL; source; source = source->next) {
        struct program *program = program_named(reader, source->string);
        if (program && program->units.count)
            return FAIL(THNEED_ERROR_FORMAT, "it has two programs for %s", source->string);
        struct unit *unit = program ? APPEND(&reader->model->arena, program->units) : NULL;
        if (!unit)
            return FAIL_MEMORY();
        unit->code = openpilot_bytes(reader, source);
        reader->names_buffer_images |= strstr((const char *)unit->code.data, "image1d_buffer_t") != NULL;
    }
    return reader->json.status;
}

static thneed_status read_binary(struct openpilot_reader *reader, const cJSON *json)
{
    thneed_model *model = reader->model;
    const char *name = json_text(&reader->json, NEED("name"));
    struct bytes code;
    TRY(openpilot_take_blob(reader, SIZE(NEED("length")), &code));
    struct program *program = program_named(reader, name);
    if (program && program->binaries.count)
        return FAIL(THNEED_ERROR_FORMAT, "it is the second for %s", name);
    if (!program || !APPEND(&model->arena, program->binaries) ||
        (!model->targets.count && !APPEND(&model->arena, model->targets)))
        return FAIL_MEMORY();
    model->targets.items[0] = (struct target){"", "", .driver = ""};
    program->binaries.items[0].code = code;
    return THNEED_OK;
}

static thneed_status read_argument(struct openpilot_reader *reader, const cJSON *value, size_t size,
                                   struct argument *argument)
{
    struct bytes bytes = openpilot_bytes(reader, value);
    TRY(reader->json.status);
    if (bytes.size && bytes.size != size)
        return FAIL(THNEED_ERROR_FORMAT, "it has %zu bytes, expected %zu", bytes.size, size);
    /* A NULL pointer that is given in this way is set just as local memory is. */
    *argument = bytes.size ? (struct argument){ARGUMENT_SCALAR, .scalar = bytes}
                           : (struct argument){ARGUMENT_LOCAL, .local_size = size};
    if (bytes.size == OPENPILOT_ID_SIZE) {
        argument->view = openpilot_find_view(reader, value);
        argument->kind = argument->view == NONE ? ARGUMENT_NULL : ARGUMENT_VIEW;
    }
    return THNEED_OK;
}

static thneed_status read_arguments(struct openpilot_reader *reader, const cJSON *json, struct launch *launch)
{
    const cJSON *values = NEED("args"), *sizes = NEED("args_size");
    size_t stated = SIZE(NEED("num_args"));
    launch->arguments.items =
        json_room(&reader->json, values, sizeof(struct argument), &launch->arguments.count);
    TRY(reader->json.status);
    if (stated != launch->arguments.count || !cJSON_IsArray(sizes) ||
        (size_t)cJSON_GetArraySize(sizes) != stated)
        return FAIL(THNEED_ERROR_FORMAT, "its args and args_size do not both have num_args entries");
    const cJSON *value = values->child, *size = sizes->child;
    for (size_t i = 0; i < stated; i++, value = value->next, size = size->next)
        TRY_WITHIN(read_argument(reader, value, SIZE(size), &launch->arguments.items[i]), "argument %zu", i);
    return THNEED_OK;
}

static thneed_status read_launch(struct openpilot_reader *reader, const cJSON *json)
{
    struct command *command = APPEND(&reader->model->arena, reader->model->commands);
    if (!command)
        return FAIL_MEMORY();
    struct launch *launch = &command->launch;
    launch->kernel = json_text(&reader->json, NEED("name"));
    launch->program = table_get(&reader->program_by_name, hash_bytes(0, bytes_of_text(launch->kernel)));
    launch->dimensions = SIZE(NEED("work_dim"));
    size_t given = json_sizes(&reader->json, NEED("global_work_size"), launch->global, 3);
    given = min_size(given, json_sizes(&reader->json, NEED("local_work_size"), launch->local, 3));
    TRY(reader->json.status);
    if (launch->program == NONE)
        return FAIL(THNEED_ERROR_FORMAT, "there is neither a program nor a binary for %s", launch->kernel);
    if (given < launch->dimensions)
        return FAIL(THNEED_ERROR_FORMAT, "its work sizes have %zu entries, expected %zu", given,
                    launch->dimensions);
    for (size_t axis = launch->dimensions; axis < 3; axis++)
        launch->global[axis] = launch->local[axis] = 0;
    return read_arguments(reader, json, launch);
}

static thneed_status read_header(struct openpilot_reader *reader, const cJSON *json)
{
    const cJSON *launches = NEED("kernels");
    if (cJSON_IsObject(FIND("inputs")) || (launches && json_find(launches->child, "arg_size")))
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "it has the 2024 form, with inputs as a map and arg_size, which openpilot never "
                    "read. Capture the app that wrote it instead");
    TRY(read_sources(reader, FIND("programs")));
    TRY(openpilot_read_each(reader, NEED("objects"), openpilot_read_object));
    TRY(openpilot_read_each(reader, FIND("binaries"), read_binary));
    /* Without checksums, the sum of the lengths is the only witness of each. */
    if (reader->blobs.size)
        return FAIL(THNEED_ERROR_FORMAT, "the file is too long: %zu bytes follow its last blob",
                    reader->blobs.size);
    TRY(openpilot_read_each(reader, launches, read_launch));
    return openpilot_read_ports(reader, json);
}

thneed_status openpilot_read(struct bytes file, thneed_model *model)
{
    struct openpilot_reader reader = {{&model->arena, THNEED_OK}, model, .blobs = file};
    struct bytes length, header;
    uint32_t size;
    TRY(openpilot_take_blob(&reader, sizeof size, &length));
    memcpy(&size, length.data, sizeof size);
    if (size > FORMAT_MAX_HEADER_SIZE)
        return FAIL(THNEED_ERROR_FORMAT, "its header has %u bytes, and the limit is %d", size,
                    FORMAT_MAX_HEADER_SIZE);
    TRY(openpilot_take_blob(&reader, size, &header));
    model->app = "";
    model->stage_count = model->phase_count = 1;
    struct json_document document;
    thneed_status status = openpilot_parse(header, &document);
    if (status == THNEED_OK)
        status = read_header(&reader, document.root);
    json_release(&document);
    TRY(status);
    EACH (program, model->programs)
        program->options = "";
    TRY(model_validate(model));
    return openpilot_detach_images(model);
}
