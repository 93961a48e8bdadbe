/* The form of the tinygrad era. Its strings are not text, so cJSON cannot write it. */
#include "base/table.h"
#include "serialize/model/format.h"
#include "serialize/openpilot/openpilot.h"

#include <CL/cl.h>
#include <stdlib.h>

enum { PITCH_ALIGNMENT = 64, NO_OBJECT = 0 };

struct writer {
    const thneed_model *model;
    struct arena arena;
    FILE *out;
    const char *separator;
    thneed_type *types;                  /* of each allocation */
    LIST(const struct launch *) kernels; /* one launch of each */
};

static void put_string(FILE *out, struct bytes bytes)
{
    fputc('"', out);
    for (const uint8_t *at = bytes.data; at < bytes.data + bytes.size; at++)
        fprintf(out, *at < ' ' ? "\\u%04x" : *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    fputc('"', out);
}

static void put_id(FILE *out, const char *start, uint64_t id)
{
    fputs(start, out);
    put_string(out, (struct bytes){(const uint8_t *)&id, sizeof id});
}

static uint64_t allocation_id(size_t allocation)
{
    return NO_OBJECT + 1 + allocation;
}

static bool is_image_over_buffer(const thneed_model *model, const struct view *view)
{
    return view->image.type && !model->allocations.items[view->allocation].image.type;
}

static uint64_t view_id(const thneed_model *model, size_t index)
{
    const struct view *view = &model->views.items[index];
    return allocation_id(is_image_over_buffer(model, view) ? model->allocations.count + index
                                                           : view->allocation);
}

static void begin_list(struct writer *writer, const char *start)
{
    fputs(start, writer->out);
    writer->separator = "";
}

static FILE *begin_item(struct writer *writer)
{
    fputs(writer->separator, writer->out);
    writer->separator = ", ";
    return writer->out;
}

static size_t row_pitch(const struct image_layout *image)
{
    size_t row = image->extent[0] * image_pixel_size(image);
    return image->row_pitch                       ? image->row_pitch
           : image->type == CL_MEM_OBJECT_IMAGE2D ? round_up(row, PITCH_ALIGNMENT)
                                                  : row;
}

static void put_image(FILE *out, const struct image_layout *image)
{
    fprintf(out,
            ", \"arg_type\": \"image%dd_t\", \"size\": %zu, \"width\": %zu, \"height\": %zu, \"row_pitch\": "
            "%zu, \"float32\": %s",
            image->type == CL_MEM_OBJECT_IMAGE2D ? 2 : 1, row_pitch(image) * image->extent[1],
            image->extent[0], image->extent[1], row_pitch(image),
            image->channel_type == CL_FLOAT ? "true" : "false");
    if (image->type != CL_MEM_OBJECT_IMAGE2D)
        fprintf(out, ", \"buffer_image\": %s",
                image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? "true" : "false");
}

/* On a PC, openpilot's loader clears a buffer that has none, but not an image. */
static bool has_blob(const struct allocation *allocation)
{
    EACH (range, allocation->ranges)
        if (range->data.size || (allocation->image.type && range->role != ROLE_SCRATCH))
            return true;
    return false;
}

static void put_allocation(struct writer *writer, size_t index)
{
    const struct allocation *allocation = &writer->model->allocations.items[index];
    FILE *out = begin_item(writer);
    put_id(out, "{\"id\": ", allocation_id(index));
    if (allocation->image.type)
        put_image(out, &allocation->image);
    else
        fprintf(out, ", \"arg_type\": \"%s*\", \"size\": %zu", opencl_type_names[writer->types[index]],
                allocation->size);
    /* A key of our own, for the way back. Other loaders pass over it. */
    enum role role = allocation->ranges.count == 1 ? allocation->ranges.items[0].role : ROLE_STATE;
    fprintf(out, ", \"needs_load\": %s, \"role\": \"%s\"}", has_blob(allocation) ? "true" : "false",
            role_names[role]);
}

static void put_objects(struct writer *writer)
{
    const thneed_model *model = writer->model;
    begin_list(writer, "], \"objects\": [");
    for (size_t i = 0; i < model->allocations.count; i++)
        put_allocation(writer, i);
    EACH (view, model->views)
        if (is_image_over_buffer(model, view)) {
            put_id(begin_item(writer), "{\"id\": ", view_id(model, INDEX_IN(model->views, view)));
            put_id(writer->out, ", \"buffer_id\": ", allocation_id(view->allocation));
            put_image(writer->out, &view->image);
            fputs(", \"needs_load\": false}", writer->out);
        }
}

static size_t argument_size(const struct argument *argument)
{
    if (argument->kind == ARGUMENT_LOCAL)
        return argument->local_size;
    return argument->kind == ARGUMENT_SCALAR ? argument->scalar.size : OPENPILOT_ID_SIZE;
}

static void put_sizes(FILE *out, const char *key, const size_t *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(out, i ? "%s%zu" : ", \"%s\": [%zu", i ? ", " : key, sizes[i]);
    fputc(']', out);
}

static void put_launch(struct writer *writer, const struct launch *launch)
{
    FILE *out = begin_item(writer);
    fputs("{\"name\": ", out);
    put_string(out, bytes_of_text(launch->kernel));
    fprintf(out, ", \"work_dim\": %zu, \"num_args\": %zu", launch->dimensions, launch->arguments.count);
    put_sizes(out, "global_work_size", launch->global, launch->dimensions);
    put_sizes(out, "local_work_size", launch->local, launch->dimensions);
    begin_list(writer, ", \"args\": [");
    EACH (argument, launch->arguments)
        if (argument->kind == ARGUMENT_VIEW || argument->kind == ARGUMENT_NULL)
            put_id(begin_item(writer), "",
                   argument->kind == ARGUMENT_VIEW ? view_id(writer->model, argument->view) : NO_OBJECT);
        else
            put_string(begin_item(writer),
                       argument->kind == ARGUMENT_SCALAR ? argument->scalar : bytes_of_text(""));
    begin_list(writer, "], \"args_size\": [");
    EACH (argument, launch->arguments)
        fprintf(begin_item(writer), "%zu", argument_size(argument));
    fputs("]}", out);
    writer->separator = ", ";
}

static void put_ports(struct writer *writer, enum operation operation)
{
    const thneed_model *model = writer->model;
    begin_list(writer, operation == OP_WRITE ? "], \"inputs\": [" : "], \"outputs\": [");
    bool reverses = operation == OP_WRITE && !has_openpilots_order(model);
    for (size_t i = 0; i < model->commands.count; i++) {
        const struct command *command = &model->commands.items[reverses ? model->commands.count - 1 - i : i];
        if (command->operation != operation)
            continue;
        const thneed_port *port =
            &(operation == OP_WRITE ? model->inputs : model->outputs).items[command->port].info;
        size_t view = (operation == OP_WRITE ? command->target : command->source).view;
        writer->types[model->views.items[view].allocation] = port->type;
        put_id(begin_item(writer), "{\"buffer_id\": ", view_id(model, view));
        fprintf(writer->out, ", \"size\": %zu, \"name\": ", port->size);
        put_string(writer->out, bytes_of_text(port->name));
        fputc('}', writer->out);
    }
}

static void put_programs(struct writer *writer)
{
    const struct program *programs = writer->model->programs.items;
    begin_list(writer, "], \"programs\": {");
    EACH (kernel, writer->kernels)
        if (programs[(*kernel)->program].units.count) {
            put_string(begin_item(writer), bytes_of_text((*kernel)->kernel));
            fputs(": ", writer->out);
            put_string(writer->out, programs[(*kernel)->program].units.items[0].code);
        }
    begin_list(writer, "}, \"binaries\": [");
    EACH (kernel, writer->kernels)
        if (!programs[(*kernel)->program].units.count) {
            fputs("{\"name\": ", begin_item(writer));
            put_string(writer->out, bytes_of_text((*kernel)->kernel));
            fprintf(writer->out, ", \"length\": %zu}",
                    programs[(*kernel)->program].binaries.items[0].code.size);
        }
    fputs("]}", writer->out);
}

static thneed_status put_header(struct writer *writer)
{
    const thneed_model *model = writer->model;
    struct table seen = {0};
    writer->types = NEW(&writer->arena, thneed_type, model->allocations.count);
    if (!writer->types)
        return FAIL_MEMORY();
    /* A key of our own, for the way back. */
    fputs(has_openpilots_order(model) ? "{" : "{\"reversed_inputs\": true, ", writer->out);
    begin_list(writer, "\"kernels\": [");
    EACH (command, model->commands) {
        if (command->operation != OP_LAUNCH)
            continue;
        put_launch(writer, &command->launch);
        uint64_t name = hash_bytes(0, bytes_of_text(command->launch.kernel));
        if (table_get(&seen, name) != NONE)
            continue;
        if (!table_set(&seen, &writer->arena, name, 0) || !APPEND(&writer->arena, writer->kernels))
            return FAIL_MEMORY();
        LAST(writer->kernels) = &command->launch;
    }
    put_ports(writer, OP_WRITE);
    put_ports(writer, OP_READ);
    put_objects(writer);
    put_programs(writer);
    return THNEED_OK;
}

static thneed_status write_blob(const struct allocation *allocation, struct pending_file *file)
{
    static const uint8_t padding[PITCH_ALIGNMENT];
    size_t rows = allocation->image.type ? allocation->image.extent[1] : 1, row = allocation->size / rows;
    uint8_t *bytes = calloc(allocation->size, 1);
    if (!bytes)
        return FAIL_MEMORY();
    allocation_initial_bytes(allocation, bytes);
    thneed_status status = THNEED_OK;
    for (size_t y = 0; y < rows && status == THNEED_OK; y++) {
        status = pending_file_write(file, bytes + y * row, row);
        if (status == THNEED_OK && allocation->image.type)
            status = pending_file_write(file, padding, row_pitch(&allocation->image) - row);
    }
    free(bytes);
    return status;
}

static thneed_status write_file(const struct writer *writer, struct bytes header, struct pending_file *file)
{
    if (header.size > FORMAT_MAX_HEADER_SIZE)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the header needs %zu bytes, and the limit is %d", header.size,
                    FORMAT_MAX_HEADER_SIZE);
    TRY(pending_file_write(file, &(uint32_t){(uint32_t)header.size}, sizeof(uint32_t)));
    TRY(pending_file_write(file, header.data, header.size));
    EACH (allocation, writer->model->allocations)
        if (has_blob(allocation))
            TRY(write_blob(allocation, file));
    EACH (kernel, writer->kernels) {
        const struct program *program = &writer->model->programs.items[(*kernel)->program];
        if (!program->units.count)
            TRY(pending_file_write(file, program->binaries.items[0].code.data,
                                   program->binaries.items[0].code.size));
    }
    return pending_file_flush(file);
}

thneed_status openpilot_write(const thneed_model *model, struct pending_file *file)
{
    TRY(model_validate(model));
    char *header = NULL;
    size_t size = 0;
    struct writer writer = {model, .out = open_memstream(&header, &size)};
    if (!writer.out)
        return FAIL_MEMORY();
    thneed_status status = put_header(&writer);
    bool has_failed = ferror(writer.out);
    if ((fclose(writer.out) != 0 || has_failed) && status == THNEED_OK)
        status = FAIL_MEMORY();
    if (status == THNEED_OK)
        status = write_file(&writer, (struct bytes){(const uint8_t *)header, size}, file);
    free(header);
    arena_free(&writer.arena);
    return status;
}
