#include "base/table.h"
#include "serialize/json/reader.h"
#include "serialize/json/writer.h"
#include "serialize/model/format.h"

#include <string.h>

struct placed_blob {
    struct bytes bytes;
    size_t offset;
    uint64_t checksum;
};

struct writer {
    struct arena arena;
    LIST(struct placed_blob) blobs;
    struct table blob_by_checksum;
    size_t data_size;
    bool out_of_memory;
};

#define PUT_LIST(parent, key, list, put_item)                                                                \
    do {                                                                                                     \
        cJSON *array = PUT_ARRAY(parent, key);                                                               \
        EACH (item, list)                                                                                    \
            put_item(writer, PUT_OBJECT(array, NULL), item);                                                 \
    } while (0)

static void put_unless_zero(struct writer *writer, cJSON *json, const char *key, size_t size)
{
    if (size)
        PUT_SIZE(json, key, size);
}

/* Leaves out trailing entries that hold the default, and the key if all do. */
static void put_triple(struct writer *writer, cJSON *json, const char *key, const size_t *sizes,
                       size_t fallback)
{
    size_t count = 3;
    while (count > fallback && sizes[count - 1] == fallback)
        count--;
    if (count)
        PUT_SIZES(json, key, sizes, count);
}

static size_t place_blob(struct writer *writer, struct bytes bytes)
{
    uint64_t checksum = hash_bytes(0, bytes);
    size_t index = table_get(&writer->blob_by_checksum, checksum);
    if (index != NONE && bytes_equal(writer->blobs.items[index].bytes, bytes))
        return index;
    index = writer->blobs.count;
    struct placed_blob *blob = APPEND(&writer->arena, writer->blobs);
    if (!blob || !table_set(&writer->blob_by_checksum, &writer->arena, checksum, index)) {
        writer->out_of_memory = true;
        return 0;
    }
    /* A blob of a page or more can back a buffer. */
    size_t offset =
        round_up(writer->data_size, bytes.size >= FORMAT_DATA_ALIGNMENT ? FORMAT_DATA_ALIGNMENT : 64);
    *blob = (struct placed_blob){bytes, offset, checksum};
    writer->data_size = offset + bytes.size;
    return index;
}

static void put_blob(struct writer *writer, cJSON *json, const char *key, struct bytes bytes)
{
    if (bytes.size)
        PUT_SIZE(json, key, place_blob(writer, bytes));
}

static void put_blob_entry(struct writer *writer, cJSON *json, const struct placed_blob *blob)
{
    PUT_SIZE(json, "offset", blob->offset);
    PUT_SIZE(json, "size", blob->bytes.size);
    PUT_TEXT(json, "xxh3", arena_format(&writer->arena, "%016llx", (unsigned long long)blob->checksum));
}

static void put_target(struct writer *writer, cJSON *json, const struct target *target)
{
    PUT_TEXT(json, "platform", target->platform);
    PUT_TEXT(json, "device", target->device);
    PUT_TEXT(json, "driver", target->driver);
    if (target->version)
        PUT_TEXT(json, "version", target->version);
    PUT_TEXT(json, "submission", submission_names[target->submission]);
}

static void put_options(struct writer *writer, cJSON *json, const char *options)
{
    if (options && *options)
        PUT_TEXT(json, "options", options);
}

static void put_unit(struct writer *writer, cJSON *json, const struct unit *unit)
{
    PUT_TEXT(json, "kind", unit_kind_names[unit->kind]);
    put_blob(writer, json, "blob", unit->code);
    put_options(writer, json, unit->options);
}

static void put_binary(struct writer *writer, cJSON *json, const struct binary *binary)
{
    PUT_SIZE(json, "target", binary->target);
    put_blob(writer, json, "blob", binary->code);
}

static void put_program(struct writer *writer, cJSON *json, const struct program *program)
{
    PUT_LIST(json, "units", program->units, put_unit);
    if (program->linked)
        PUT_TRUE(json, "linked");
    put_options(writer, json, program->options);
    PUT_LIST(json, "binaries", program->binaries, put_binary);
}

static void put_image(struct writer *writer, cJSON *parent, const struct image_layout *image)
{
    if (!image->type)
        return;
    cJSON *json = PUT_OBJECT(parent, "image");
    PUT_SIZE(json, "type", image->type);
    PUT_SIZE(json, "channel_order", image->channel_order);
    PUT_SIZE(json, "channel_type", image->channel_type);
    put_triple(writer, json, "extent", image->extent, 1);
    put_unless_zero(writer, json, "row_pitch", image->row_pitch);
}

static void put_range(struct writer *writer, cJSON *json, const struct range *range)
{
    put_unless_zero(writer, json, "offset", range->offset);
    PUT_SIZE(json, "size", range->size);
    PUT_TEXT(json, "role", role_names[range->role]);
    put_blob(writer, json, "blob", range->data);
}

static void put_allocation(struct writer *writer, cJSON *json, const struct allocation *allocation)
{
    PUT_SIZE(json, "size", allocation->size);
    if (allocation->access != ACCESS_READ_WRITE)
        PUT_TEXT(json, "access", access_names[allocation->access]);
    put_image(writer, json, &allocation->image);
    PUT_LIST(json, "ranges", allocation->ranges, put_range);
}

static void put_view(struct writer *writer, cJSON *json, const struct view *view)
{
    PUT_SIZE(json, "allocation", view->allocation);
    put_unless_zero(writer, json, "offset", view->offset);
    PUT_SIZE(json, "size", view->size);
    put_image(writer, json, &view->image);
}

static void put_entry_set(struct writer *writer, cJSON *json, const char *key, entry_set set)
{
    cJSON *array = set ? PUT_ARRAY(json, key) : NULL;
    for (; set; set &= set - 1)
        PUT_SIZE(array, NULL, __builtin_ctzll(set));
}

static void put_formula(struct writer *writer, cJSON *json, const struct formula *formula)
{
    PUT_TEXT(json, "of", formula_kind_names[formula->kind]);
    if (formula->kind != FORMULA_COUNTER) {
        PUT_SIZE(json, "port", formula->source);
        put_unless_zero(writer, json, "offset", formula->offset);
        PUT_SIZE(json, "width", formula->width);
    }
    put_entry_set(writer, json, "counts", formula->counts);
    put_entry_set(writer, json, "restarts", formula->restarts);
    put_blob(writer, json, "later", formula->later);
    if (formula->later.size)
        return;
    put_unless_zero(writer, json, "shift", formula->shift);
    put_unless_zero(writer, json, "modulo", formula->modulo);
    put_unless_zero(writer, json, "divisor", formula->divisor == 1 ? 0 : formula->divisor);
    PUT_NUMBER(json, "scale", (double)formula->scale);
    PUT_NUMBER(json, "bias", (double)formula->bias);
    put_unless_zero(writer, json, "denominator", formula->denominator);
}

static void put_port(struct writer *writer, cJSON *json, const struct port *port)
{
    PUT_TEXT(json, "name", port->info.name);
    if (port->info.alias)
        PUT_TEXT(json, "alias", port->info.alias);
    PUT_SIZE(json, "size", port->info.size);
    if (port->info.type != THNEED_TYPE_UNKNOWN)
        PUT_TEXT(json, "type", thneed_type_name(port->info.type));
    if (port->info.rank)
        PUT_SIZES(json, "shape", port->info.shape, port->info.rank);
    put_unless_zero(writer, json, "stage", port->info.stage);
    if (port->info.optional)
        PUT_TRUE(json, "optional");
    if (port->is_preserved)
        PUT_TRUE(json, "preserved");
    put_blob(writer, json, "initial", port->initial);
    if (port->info.has_length)
        PUT_TRUE(json, "has_length");
    put_unless_zero(writer, json, "limit", port->limit);
    if (port->formula.kind)
        put_formula(writer, PUT_OBJECT(json, "formula"), &port->formula);
    if (port->info.fed_back) {
        cJSON *feedback = PUT_OBJECT(json, "feedback");
        if (port->info.prompted)
            PUT_TRUE(feedback, "prompted");
        PUT_SIZE(feedback, "output", port->feedback_output);
        put_unless_zero(writer, feedback, "offset", port->feedback_offset);
    }
}

static void put_argument(struct writer *writer, cJSON *json, const struct argument *argument)
{
    const char *key = argument_kind_names[argument->kind];
    if (argument->kind == ARGUMENT_SCALAR)
        PUT_TEXT(json, key, arena_hex(&writer->arena, argument->scalar));
    else if (argument->kind == ARGUMENT_SAMPLER)
        PUT_SIZES(json, key, argument->sampler, 3);
    else if (argument->kind == ARGUMENT_NULL)
        PUT_TRUE(json, key);
    else
        PUT_SIZE(json, key, argument->view); /* shares its place with input and local_size */
}

static void put_types(struct writer *writer, cJSON *json, const struct launch *launch)
{
    size_t count = launch->arguments.count;
    while (count && !launch->arguments.items[count - 1].type)
        count--;
    cJSON *types = count ? PUT_ARRAY(json, "types") : NULL;
    for (size_t i = 0; i < count; i++)
        PUT_TEXT(types, NULL, thneed_type_name(launch->arguments.items[i].type));
}

static void put_launch(struct writer *writer, cJSON *json, const struct launch *launch)
{
    PUT_SIZE(json, "program", launch->program);
    PUT_TEXT(json, "kernel", launch->kernel);
    PUT_SIZES(json, "global", launch->global, launch->dimensions);
    put_triple(writer, json, "local", launch->local, 0);
    put_triple(writer, json, "offset", launch->offset, 0);
    PUT_LIST(json, "arguments", launch->arguments, put_argument);
    put_types(writer, json, launch);
}

static void put_region(struct writer *writer, cJSON *json, const struct region *region)
{
    PUT_SIZE(json, "view", region->view);
    put_triple(writer, json, "origin", region->box.origin, 0);
    put_triple(writer, json, "extent", region->box.extent, 1);
    put_unless_zero(writer, json, "row_pitch", region->box.row_pitch);
    put_unless_zero(writer, json, "slice_pitch", region->box.slice_pitch);
}

static void put_varying(struct writer *writer, cJSON *json, const struct varying *varying)
{
    PUT_TEXT(json, "field", field_names[varying->field]);
    put_unless_zero(writer, json, "axis", varying->axis);
    PUT_SIZE(json, "input", varying->input);
}

static void put_command(struct writer *writer, cJSON *json, const struct command *command)
{
    enum operation operation = command->operation;
    PUT_TEXT(json, "op", operation_names[operation]);
    put_unless_zero(writer, json, "entry", command->entry);
    put_unless_zero(writer, json, "stage", command->stage);
    if (command->varying.count)
        PUT_LIST(json, "varying", command->varying, put_varying);
    if (command->phase)
        PUT_SIZE(json, "phase", command->phase - 1);
    if (operation == OP_LAUNCH) {
        put_launch(writer, json, &command->launch);
        return;
    }
    if (operation == OP_READ || operation == OP_COPY)
        put_region(writer, PUT_OBJECT(json, "source"), &command->source);
    if (operation != OP_READ)
        put_region(writer, PUT_OBJECT(json, "target"), &command->target);
    if (operation == OP_READ || operation == OP_WRITE)
        PUT_SIZE(json, operation == OP_READ ? "output" : "input", command->port);
    if (command->is_direct)
        PUT_TRUE(json, "direct");
    if (operation == OP_FILL)
        PUT_TEXT(json, "pattern", arena_hex(&writer->arena, command->pattern));
}

static void put_values(struct writer *writer, cJSON *array, const bytes_list *values)
{
    EACH (value, *values)
        put_blob(writer, array, NULL, *value);
}

static void put_frame(struct writer *writer, cJSON *json, const struct recorded_frame *frame)
{
    put_values(writer, PUT_ARRAY(json, "inputs"), &frame->inputs);
    put_values(writer, PUT_ARRAY(json, "outputs"), &frame->outputs);
    put_blob(writer, json, "hashes", frame->hashes);
}

static void put_entries(struct writer *writer, cJSON *json, const thneed_model *model)
{
    cJSON *names = PUT_ARRAY(json, "entries");
    EACH (name, model->entries)
        PUT_TEXT(names, NULL, *name);
    cJSON *frames = PUT_ARRAY(json, "schedule");
    EACH (frame, model->schedule.frames)
        put_entry_set(writer, frames, NULL, *frame);
    PUT_SIZE(json, "repeats", model->schedule.repeats);
}

static void put_requirements(struct writer *writer, cJSON *json, const thneed_model *model)
{
    bool has_numbers = false;
    EACH (input, model->inputs)
        has_numbers |= input->formula.kind || input->limit || input->info.prompted;
    EACH (command, model->commands)
        has_numbers |= command->varying.count > 0;
    cJSON *features = has_numbers || model->entries.count ? PUT_ARRAY(json, "requires") : NULL;
    if (model->entries.count)
        PUT_TEXT(features, NULL, FEATURE_ENTRIES);
    if (has_numbers)
        PUT_TEXT(features, NULL, FEATURE_NUMBERS);
}

static void put_hints(struct writer *writer, cJSON *json, const struct hints *hints)
{
    cJSON *given = NULL;
    for (size_t i = 0; i < HINT_COUNT; i++) {
        if (!hints->values[i])
            continue;
        given = given ? given : PUT_OBJECT(json, "hints");
        PUT_SIZE(given, hint_kinds[i].name, hints->values[i]);
    }
}

/* A tool that has changed the commands leaves it behind. */
static void put_machine_code(struct writer *writer, cJSON *json, const thneed_model *model)
{
    cJSON *list = NULL;
    EACH (code, model->machine_code) {
        if (code->fingerprint != model_fingerprint(model))
            continue;
        char digits[17];
        snprintf(digits, sizeof digits, "%016llx", (unsigned long long)code->fingerprint);
        list = list ? list : PUT_ARRAY(json, "machine_code");
        cJSON *entry = PUT_OBJECT(list, NULL);
        PUT_TEXT(entry, "set", instruction_set_names[code->set]);
        PUT_TEXT(entry, "fingerprint", digits);
        put_blob(writer, entry, "blob", code->code);
        put_blob(writer, entry, "constants", code->constants);
    }
}

static void put_model(struct writer *writer, cJSON *json, const thneed_model *model)
{
    put_requirements(writer, json, model);
    PUT_TEXT(json, "app", model->app ? model->app : "");
    if (model->is_optimized)
        PUT_TRUE(json, "optimized");
    cJSON *warnings = PUT_ARRAY(json, "warnings");
    EACH (warning, model->warnings)
        PUT_TEXT(warnings, NULL, *warning);
    put_hints(writer, json, &model->hints);
    put_machine_code(writer, json, model);
    PUT_LIST(json, "inputs", model->inputs, put_port);
    PUT_LIST(json, "outputs", model->outputs, put_port);
    if (model->entries.count)
        put_entries(writer, json, model);
    cJSON *aliases = model->entry_aliases.count ? PUT_ARRAY(json, "entry_aliases") : NULL;
    EACH (alias, model->entry_aliases)
        PUT_TEXT(aliases, NULL, *alias);
    PUT_SIZE(json, "stages", model->stage_count);
    PUT_SIZE(json, "phases", model->phase_count);
    PUT_LIST(json, "targets", model->targets, put_target);
    PUT_LIST(json, "programs", model->programs, put_program);
    PUT_LIST(json, "allocations", model->allocations, put_allocation);
    PUT_LIST(json, "views", model->views, put_view);
    cJSON *rotations = PUT_ARRAY(json, "rotations");
    EACH (rotation, model->rotations)
        PUT_SIZES(rotations, NULL, rotation->items, rotation->count);
    PUT_LIST(json, "commands", model->commands, put_command);
    PUT_LIST(json, "frames", model->frames, put_frame);
    if (model->has_generated_frames)
        PUT_TRUE(json, "generated_frames");
    if (model->state_origin)
        PUT_TEXT(json, "state_origin", state_origin_names[model->state_origin]);
    PUT_LIST(json, "blobs", writer->blobs, put_blob_entry);
    PUT_SIZE(json, "data_size", writer->data_size);
}

static thneed_status write_file(const struct writer *writer, struct bytes header, struct pending_file *file)
{
    static const uint8_t padding[FORMAT_DATA_ALIGNMENT];
    if (header.size > FORMAT_MAX_HEADER_SIZE)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the model's header needs %zu bytes, and the limit is %d",
                    header.size, FORMAT_MAX_HEADER_SIZE);
    TRY_WITHIN(json_check_limits(header, FORMAT_LONG_LIST), "the model cannot be written");
    struct format_prefix prefix = {{0}, FORMAT_VERSION, (uint32_t)header.size, hash_bytes(0, header)};
    memcpy(prefix.magic, FORMAT_MAGIC, sizeof prefix.magic);
    TRY(pending_file_write(file, &prefix, sizeof prefix));
    TRY(pending_file_write(file, header.data, header.size));
    size_t end = sizeof prefix + header.size;
    TRY(pending_file_write(file, padding, round_up(end, FORMAT_DATA_ALIGNMENT) - end));
    end = 0;
    EACH (blob, writer->blobs) {
        TRY(pending_file_write(file, padding, blob->offset - end));
        TRY(pending_file_write(file, blob->bytes.data, blob->bytes.size));
        end = blob->offset + blob->bytes.size;
    }
    return pending_file_flush(file);
}

thneed_status model_write(const thneed_model *model, struct pending_file *file)
{
    TRY(model_validate(model));
    struct writer writer = {0};
    cJSON *json = cJSON_CreateObject();
    put_model(&writer, json, model);
    char *header = writer.out_of_memory ? NULL : cJSON_PrintUnformatted(json);
    cJSON_Delete(json);
    thneed_status status = header ? write_file(&writer, bytes_of_text(header), file) : FAIL_MEMORY();
    cJSON_free(header);
    arena_free(&writer.arena);
    return status;
}
