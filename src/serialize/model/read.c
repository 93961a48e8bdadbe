#include "serialize/json/reader.h"
#include "serialize/model/format.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct reader {
    struct json_reader json;
    struct json_document document;
    thneed_model *model;
    const cJSON *machine_code;
    size_t blobs_read;
    struct bytes file;
    size_t data_start, data_end; /* the latter follows the blobs as they are read */
    bytes_list blobs;
};

#define NEED(key) json_need(&reader->json, json, key)
#define FIND(key) json_find(json, key)
#define SIZE(value) json_size(&reader->json, value)
#define TEXT(value) json_text(&reader->json, value)
#define CHOICE(value, names) json_choice(&reader->json, value, names, COUNT_OF(names))

typedef void item_reader(struct reader *reader, const cJSON *json, void *item);

static void *read_items(struct reader *reader, const cJSON *array, item_reader *read, size_t size,
                        size_t *count)
{
    uint8_t *items = json_room(&reader->json, array, size, count);
    const cJSON *json = items ? array->child : NULL;
    for (size_t i = 0; json && reader->json.status == THNEED_OK; i++, json = json->next) {
        read(reader, json, items + i * size);
        if (reader->json.status != THNEED_OK && array->string)
            error_prefix("%s[%zu]", array->string, i);
    }
    return items;
}

#define READ_LIST(list, array, read)                                                                         \
    ((list).items = read_items(reader, array, read, sizeof *(list).items, &(list).count))

/* Sessions map the same pages again, which would count twice as resident. */
static uint64_t checksum_and_forget(const struct reader *reader, struct bytes blob)
{
    uint64_t checksum = hash_bytes(0, blob);
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skip = (page - (uintptr_t)blob.data % page) % page;
    if (reader->model->file.bytes.data && reader->model->file.descriptor >= 0 &&
        blob.size >= skip + 16 * page)
        madvise((void *)(blob.data + skip), (blob.size - skip) / page * page, MADV_DONTNEED);
    return checksum;
}

/* Machine code uses those where they are, and no session maps them again. */
static bool holds_constants(const struct reader *reader, size_t blob)
{
    bool does = false;
    const cJSON *json = cJSON_IsArray(reader->machine_code) ? reader->machine_code->child : NULL;
    for (size_t i = 0; json && i < INSTRUCTION_SET_COUNT; i++, json = json->next)
        does |= cJSON_IsNumber(FIND("constants")) && FIND("constants")->valuedouble == (double)blob;
    return does;
}

static void read_blob_entry(struct reader *reader, const cJSON *json, void *item)
{
    size_t start = add_sizes(reader->data_start, SIZE(NEED("offset"))), size = SIZE(NEED("size"));
    struct bytes stated = json_hex(&reader->json, NEED("xxh3"));
    if (stated.size != sizeof(uint64_t))
        json_fail(&reader->json, FIND("xxh3"), "16 digits");
    if (reader->json.status != THNEED_OK)
        return;
    if (start < reader->data_end || add_sizes(start, size) > reader->file.size) {
        reader->json.status = FAIL(THNEED_ERROR_FORMAT, "it overlaps another, or lies outside the file");
        return;
    }
    struct bytes *blob = item;
    *blob = (struct bytes){reader->file.data + start, size};
    reader->data_end = start + size;
    bool is_apart = holds_constants(reader, reader->blobs_read++);
    struct mapped_file *file = &reader->model->file;
    reader->json.status = is_apart ? file_copy_apart(file, (struct span){start, start + size})
                                   : file_copy_up_to(file, start + size);
    if (reader->json.status != THNEED_OK)
        return;
    uint64_t checksum = is_apart ? hash_bytes(0, *blob) : checksum_and_forget(reader, *blob), expected = 0;
    for (size_t i = 0; i < stated.size; i++)
        expected = expected << 8 | stated.data[i];
    if (checksum != expected)
        reader->json.status =
            FAIL(THNEED_ERROR_FORMAT, "it is damaged: its checksum is %016llx, expected %016llx",
                 (unsigned long long)checksum, (unsigned long long)expected);
}

static void read_blob(struct reader *reader, const cJSON *json, void *item)
{
    size_t index = SIZE(json);
    if (json && index < reader->blobs.count)
        *(struct bytes *)item = reader->blobs.items[index];
    else if (json)
        json_fail(&reader->json, json, "the index of a blob");
}

static void read_index(struct reader *reader, const cJSON *json, void *item)
{
    *(size_t *)item = SIZE(json);
}

/* For what programs will print. */
static void read_text(struct reader *reader, const cJSON *json, void *item)
{
    const char *text = TEXT(json);
    *(const char **)item = *text ? make_printable((char *)text) : text;
}

static void read_requirement(struct reader *reader, const cJSON *json, void *item)
{
    read_text(reader, json, item);
    if (reader->json.status == THNEED_OK && strcmp(json->valuestring, FEATURE_ENTRIES) != 0 &&
        strcmp(json->valuestring, FEATURE_NUMBERS) != 0)
        reader->json.status =
            FAIL(THNEED_ERROR_UNSUPPORTED, "the feature \"%s\" needs a newer version than %s",
                 json->valuestring, THNEED_VERSION);
}

static void read_target(struct reader *reader, const cJSON *json, void *item)
{
    struct target *target = item;
    target->platform = TEXT(NEED("platform"));
    target->device = TEXT(NEED("device"));
    target->driver = TEXT(NEED("driver"));
    const cJSON *version = FIND("version");
    target->version = version ? TEXT(version) : NULL;
    /* The format has two more ways, for which plain order is always right. */
    static const char *const ways[] = {"plain", "gated", "command_buffer", "branches"};
    target->submission = CHOICE(FIND("submission"), ways) == SUBMIT_GATED ? SUBMIT_GATED : SUBMIT_PLAIN;
}

static void read_hints(struct reader *reader, const cJSON *json, struct hints *hints)
{
    for (size_t i = 0; i < HINT_COUNT; i++)
        hints->values[i] = (uint32_t)SIZE(FIND(hint_kinds[i].name));
}

static void read_unit(struct reader *reader, const cJSON *json, void *item)
{
    struct unit *unit = item;
    unit->kind = CHOICE(NEED("kind"), unit_kind_names);
    read_blob(reader, NEED("blob"), &unit->code);
    unit->options = TEXT(FIND("options"));
}

static void read_binary(struct reader *reader, const cJSON *json, void *item)
{
    struct binary *binary = item;
    binary->target = SIZE(NEED("target"));
    read_blob(reader, NEED("blob"), &binary->code);
}

static void read_machine_code(struct reader *reader, const cJSON *json, void *item)
{
    struct machine_code *code = item;
    code->set = CHOICE(NEED("set"), instruction_set_names);
    const char *digits = TEXT(NEED("fingerprint"));
    code->fingerprint = digits ? strtoull(digits, NULL, 16) : 0;
    read_blob(reader, NEED("blob"), &code->code);
    read_blob(reader, FIND("constants"), &code->constants);
}

static void read_program(struct reader *reader, const cJSON *json, void *item)
{
    struct program *program = item;
    READ_LIST(program->units, FIND("units"), read_unit);
    program->linked = json_flag(&reader->json, FIND("linked"));
    program->options = TEXT(FIND("options"));
    READ_LIST(program->binaries, FIND("binaries"), read_binary);
}

static void read_extent(struct reader *reader, const cJSON *json, size_t extent[3])
{
    extent[1] = extent[2] = 1;
    json_sizes(&reader->json, json, extent, 3);
}

static void read_image(struct reader *reader, const cJSON *json, struct image_layout *image)
{
    if (!json)
        return;
    image->type = SIZE(NEED("type"));
    if (!image->type)
        json_fail(&reader->json, json, "of one of OpenCL's types");
    image->channel_order = SIZE(NEED("channel_order"));
    image->channel_type = SIZE(NEED("channel_type"));
    read_extent(reader, NEED("extent"), image->extent);
    image->row_pitch = SIZE(FIND("row_pitch"));
}

static void read_range(struct reader *reader, const cJSON *json, void *item)
{
    struct range *range = item;
    range->offset = SIZE(FIND("offset"));
    range->size = SIZE(NEED("size"));
    range->role = CHOICE(NEED("role"), role_names);
    read_blob(reader, FIND("blob"), &range->data);
}

static void read_allocation(struct reader *reader, const cJSON *json, void *item)
{
    struct allocation *allocation = item;
    allocation->size = SIZE(NEED("size"));
    allocation->access = CHOICE(FIND("access"), access_names);
    read_image(reader, FIND("image"), &allocation->image);
    READ_LIST(allocation->ranges, NEED("ranges"), read_range);
}

static void read_view(struct reader *reader, const cJSON *json, void *item)
{
    struct view *view = item;
    view->allocation = SIZE(NEED("allocation"));
    view->offset = SIZE(FIND("offset"));
    view->size = SIZE(NEED("size"));
    read_image(reader, FIND("image"), &view->image);
}

static void read_rotation(struct reader *reader, const cJSON *json, void *item)
{
    READ_LIST(*(index_list *)item, json, read_index);
}

static thneed_type read_type(struct reader *reader, const cJSON *json)
{
    const char *type_names[THNEED_TYPE_FLOAT64 + 1];
    for (size_t type = 0; type < COUNT_OF(type_names); type++)
        type_names[type] = thneed_type_name(type);
    return CHOICE(json, type_names);
}

static void read_entry_set(struct reader *reader, const cJSON *json, void *item)
{
    size_t entries[MAX_ENTRIES];
    for (size_t i = json_sizes(&reader->json, json, entries, MAX_ENTRIES); i-- > 0;) {
        if (entries[i] >= MAX_ENTRIES)
            json_fail(&reader->json, json, "a list of entry points");
        *(entry_set *)item |= ENTRY_FLAG(entries[i] % MAX_ENTRIES);
    }
}

static int64_t read_integer(struct reader *reader, const cJSON *json)
{
    cJSON magnitude = json ? *json : (cJSON){0};
    if (magnitude.valuedouble >= 0)
        return (int64_t)SIZE(json);
    magnitude.valuedouble = -magnitude.valuedouble;
    return -(int64_t)SIZE(&magnitude);
}

static void read_formula(struct reader *reader, const cJSON *json, struct formula *formula)
{
    *formula = (struct formula){CHOICE(NEED("of"), formula_kind_names),
                                SIZE(FIND("port")),
                                SIZE(FIND("offset")),
                                SIZE(FIND("width")),
                                .shift = SIZE(FIND("shift")),
                                SIZE(FIND("modulo")),
                                FIND("divisor") ? SIZE(FIND("divisor")) : 1,
                                read_integer(reader, FIND("scale")),
                                read_integer(reader, FIND("bias")),
                                SIZE(FIND("denominator"))};
    read_entry_set(reader, FIND("counts"), &formula->counts);
    read_entry_set(reader, FIND("restarts"), &formula->restarts);
    read_blob(reader, FIND("later"), &formula->later);
}

static void read_port(struct reader *reader, const cJSON *json, void *item)
{
    struct port *port = item;
    index_list shape = {0};
    read_text(reader, NEED("name"), &port->info.name);
    const cJSON *alias = FIND("alias");
    if (alias)
        read_text(reader, alias, &port->info.alias);
    port->info.size = SIZE(NEED("size"));
    port->info.type = read_type(reader, FIND("type"));
    port->info.shape = READ_LIST(shape, FIND("shape"), read_index);
    port->info.rank = shape.count;
    if (shape.count > MAX_RANK)
        json_fail(&reader->json, FIND("shape"), "at most 8 sizes");
    port->info.stage = SIZE(FIND("stage"));
    port->info.optional = json_flag(&reader->json, FIND("optional"));
    port->is_preserved = json_flag(&reader->json, FIND("preserved"));
    read_blob(reader, FIND("initial"), &port->initial);
    port->info.has_length = json_flag(&reader->json, FIND("has_length"));
    port->limit = SIZE(FIND("limit"));
    if (FIND("formula"))
        read_formula(reader, FIND("formula"), &port->formula);
    json = FIND("feedback");
    if (json) {
        port->info.prompted = json_flag(&reader->json, FIND("prompted"));
        port->info.fed_back = true;
        port->feedback_output = SIZE(NEED("output"));
        port->feedback_offset = SIZE(FIND("offset"));
    }
}

static void read_argument(struct reader *reader, const cJSON *json, void *item)
{
    struct argument *argument = item;
    const cJSON *value = NULL;
    while (argument->kind < ARGUMENT_KIND_COUNT && !(value = FIND(argument_kind_names[argument->kind])))
        argument->kind++;
    if (!value || value != json->child || value->next ||
        (argument->kind == ARGUMENT_NULL && !cJSON_IsTrue(value)))
        json_fail(&reader->json, json, "one of view, scalar, input, local, null and sampler");
    else if (argument->kind == ARGUMENT_SCALAR)
        argument->scalar = json_hex(&reader->json, value);
    else if (argument->kind == ARGUMENT_SAMPLER)
        json_sizes(&reader->json, value, argument->sampler, 3);
    else if (argument->kind != ARGUMENT_NULL)
        argument->view = SIZE(value); /* shares its place with input and local_size */
}

static void read_launch(struct reader *reader, const cJSON *json, struct launch *launch)
{
    launch->program = SIZE(NEED("program"));
    launch->kernel = TEXT(NEED("kernel"));
    launch->dimensions = json_sizes(&reader->json, NEED("global"), launch->global, 3);
    json_sizes(&reader->json, FIND("local"), launch->local, launch->dimensions);
    json_sizes(&reader->json, FIND("offset"), launch->offset, launch->dimensions);
    READ_LIST(launch->arguments, NEED("arguments"), read_argument);
    const cJSON *types = FIND("types"), *type = types ? types->child : NULL;
    for (size_t i = 0; type && i < launch->arguments.count; i++, type = type->next)
        launch->arguments.items[i].type = read_type(reader, type);
    if (types && (type || !cJSON_IsArray(types)))
        json_fail(&reader->json, types, "a list no longer than the arguments");
}

static void read_region(struct reader *reader, const cJSON *json, struct region *region)
{
    region->view = SIZE(NEED("view"));
    json_sizes(&reader->json, FIND("origin"), region->box.origin, 3);
    read_extent(reader, NEED("extent"), region->box.extent);
    region->box.row_pitch = SIZE(FIND("row_pitch"));
    region->box.slice_pitch = SIZE(FIND("slice_pitch"));
}

static void read_varying(struct reader *reader, const cJSON *json, void *item)
{
    *(struct varying *)item =
        (struct varying){CHOICE(NEED("field"), field_names), SIZE(FIND("axis")), SIZE(NEED("input"))};
}

static void read_command(struct reader *reader, const cJSON *json, void *item)
{
    struct command *command = item;
    enum operation operation = command->operation = CHOICE(NEED("op"), operation_names);
    command->stage = SIZE(FIND("stage"));
    command->entry = SIZE(FIND("entry"));
    READ_LIST(command->varying, FIND("varying"), read_varying);
    command->phase = FIND("phase") ? SIZE(FIND("phase")) + 1 : 0;
    if (operation == OP_LAUNCH) {
        read_launch(reader, json, &command->launch);
        return;
    }
    if (operation == OP_READ || operation == OP_COPY)
        read_region(reader, NEED("source"), &command->source);
    if (operation != OP_READ)
        read_region(reader, NEED("target"), &command->target);
    if (operation == OP_READ || operation == OP_WRITE) {
        command->port = SIZE(NEED(operation == OP_READ ? "output" : "input"));
        command->is_direct = json_flag(&reader->json, FIND("direct"));
    }
    if (operation == OP_FILL)
        command->pattern = json_hex(&reader->json, NEED("pattern"));
}

static void read_commands(struct reader *reader, const cJSON *json, thneed_model *model)
{
    size_t count = reader->document.long_list.count;
    READ_LIST(model->commands, NEED(FORMAT_LONG_LIST), read_command);
    if (!count || reader->json.status != THNEED_OK)
        return;
    model->commands.items = arena_allocate(reader->json.arena, count, sizeof(struct command));
    if (!model->commands.items)
        reader->json.status = FAIL_MEMORY();
    while (model->commands.count < count && reader->json.status == THNEED_OK) {
        const cJSON *item;
        reader->json.status = json_next_item(&reader->document, &item);
        if (reader->json.status == THNEED_OK)
            read_command(reader, item, &model->commands.items[model->commands.count]);
        if (reader->json.status != THNEED_OK)
            error_prefix(FORMAT_LONG_LIST "[%zu]", model->commands.count);
        model->commands.count++;
    }
}

static void read_frame(struct reader *reader, const cJSON *json, void *item)
{
    struct recorded_frame *frame = item;
    READ_LIST(frame->inputs, NEED("inputs"), read_blob);
    READ_LIST(frame->outputs, NEED("outputs"), read_blob);
    read_blob(reader, FIND("hashes"), &frame->hashes);
}

static thneed_status check_file_size(size_t size, size_t expected)
{
    if (size == expected)
        return THNEED_OK;
    return FAIL(THNEED_ERROR_FORMAT, "the file is %s: it has %zu bytes, expected %zu",
                size < expected ? "truncated" : "too long", size, expected);
}

static thneed_status read_header(struct reader *reader, const cJSON *json, thneed_model *model)
{
    LIST(const char *) requirements = {0};
    READ_LIST(requirements, FIND("requires"), read_requirement);
    size_t data_size = SIZE(NEED("data_size"));
    TRY(reader->json.status);
    TRY(check_file_size(reader->file.size, add_sizes(reader->data_start, data_size)));
    reader->machine_code = FIND("machine_code");
    TRY(file_copy_up_to(&model->file, reader->machine_code ? 0 : reader->file.size));
    READ_LIST(reader->blobs, NEED("blobs"), read_blob_entry);
    TRY(reader->json.status);
    TRY(file_copy_up_to(&model->file, reader->file.size));
    model->app = TEXT(FIND("app"));
    model->is_optimized = json_flag(&reader->json, FIND("optimized"));
    READ_LIST(model->warnings, FIND("warnings"), read_text);
    READ_LIST(model->targets, FIND("targets"), read_target);
    const cJSON *hints = FIND("hints");
    if (hints)
        read_hints(reader, hints, &model->hints);
    READ_LIST(model->programs, NEED("programs"), read_program);
    READ_LIST(model->machine_code, FIND("machine_code"), read_machine_code);
    READ_LIST(model->allocations, NEED("allocations"), read_allocation);
    READ_LIST(model->views, NEED("views"), read_view);
    READ_LIST(model->rotations, FIND("rotations"), read_rotation);
    READ_LIST(model->inputs, NEED("inputs"), read_port);
    READ_LIST(model->outputs, NEED("outputs"), read_port);
    READ_LIST(model->entries, FIND("entries"), read_text);
    READ_LIST(model->entry_aliases, FIND("entry_aliases"), read_text);
    READ_LIST(model->schedule.frames, FIND("schedule"), read_entry_set);
    model->schedule.repeats = SIZE(FIND("repeats"));
    model->stage_count = SIZE(NEED("stages"));
    model->phase_count = SIZE(NEED("phases"));
    read_commands(reader, json, model);
    READ_LIST(model->frames, FIND("frames"), read_frame);
    model->has_generated_frames = json_flag(&reader->json, FIND("generated_frames"));
    model->state_origin = CHOICE(FIND("state_origin"), state_origin_names);
    return reader->json.status;
}

static thneed_status find_header(struct bytes file, thneed_model *model, struct bytes *header)
{
    struct format_prefix prefix;
    size_t needed = sizeof prefix;
    if (file.size >= needed) {
        memcpy(&prefix, file.data, sizeof prefix);
        if (prefix.version != FORMAT_VERSION)
            return FAIL(
                THNEED_ERROR_UNSUPPORTED,
                "it has format version %u, expected %d: it is damaged, or needs a newer thneed than %s",
                prefix.version, FORMAT_VERSION, THNEED_VERSION);
        if (prefix.header_size > FORMAT_MAX_HEADER_SIZE)
            return FAIL(THNEED_ERROR_FORMAT, "its header has %u bytes, and the limit is %d",
                        prefix.header_size, FORMAT_MAX_HEADER_SIZE);
        needed += prefix.header_size;
    }
    if (file.size < needed)
        return FAIL(THNEED_ERROR_FORMAT, "the file is truncated: it has %zu bytes, expected at least %zu",
                    file.size, needed);
    TRY(file_copy_up_to(&model->file, needed));
    *header = (struct bytes){file.data + sizeof prefix, prefix.header_size};
    uint64_t checksum = hash_bytes(0, *header);
    if (checksum != prefix.header_checksum)
        return FAIL(THNEED_ERROR_FORMAT, "its header is damaged: the checksum is %016llx, expected %016llx",
                    (unsigned long long)checksum, (unsigned long long)prefix.header_checksum);
    return THNEED_OK;
}

thneed_status model_read(struct bytes file, thneed_model *model)
{
    struct bytes header;
    TRY(find_header(file, model, &header));
    struct reader reader = {.json = {&model->arena}, .model = model, .file = file};
    reader.data_start = round_up(sizeof(struct format_prefix) + header.size, FORMAT_DATA_ALIGNMENT);
    thneed_status status = json_parse(header, NULL, FORMAT_LONG_LIST, &reader.document);
    if (status == THNEED_OK)
        status = read_header(&reader, reader.document.root, model);
    json_release(&reader.document);
    return status == THNEED_OK ? model_validate(model) : status;
}
