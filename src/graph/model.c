#include "graph/variation.h"

#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    char name[8];
    uint8_t size;
} types[] = {
    [THNEED_TYPE_UNKNOWN] = {"unknown", 1}, [THNEED_TYPE_INT8] = {"int8", 1},
    [THNEED_TYPE_UINT8] = {"uint8", 1},     [THNEED_TYPE_INT16] = {"int16", 2},
    [THNEED_TYPE_UINT16] = {"uint16", 2},   [THNEED_TYPE_INT32] = {"int32", 4},
    [THNEED_TYPE_UINT32] = {"uint32", 4},   [THNEED_TYPE_INT64] = {"int64", 8},
    [THNEED_TYPE_UINT64] = {"uint64", 8},   [THNEED_TYPE_FLOAT16] = {"float16", 2},
    [THNEED_TYPE_FLOAT32] = {"float32", 4}, [THNEED_TYPE_FLOAT64] = {"float64", 8},
};

const char *thneed_type_name(thneed_type type)
{
    return types[(size_t)type < COUNT_OF(types) ? type : THNEED_TYPE_UNKNOWN].name;
}

size_t thneed_type_size(thneed_type type)
{
    return types[(size_t)type < COUNT_OF(types) ? type : THNEED_TYPE_UNKNOWN].size;
}

void thneed_free(void *memory)
{
    free(memory);
}

void thneed_model_destroy(thneed_model *model)
{
    if (!model)
        return;
    file_unmap(&model->file);
    arena_free(&model->arena);
    free(model);
}

const thneed_port *thneed_model_input(const thneed_model *model, size_t index)
{
    return model && index < model->inputs.count && !is_computed(&model->inputs.items[index])
               ? &model->inputs.items[index].info
               : NULL;
}

const thneed_port *thneed_model_output(const thneed_model *model, size_t index)
{
    return model && index < model->outputs.count ? &model->outputs.items[index].info : NULL;
}

size_t thneed_model_stage_count(const thneed_model *model)
{
    return model ? model->stage_count : 0;
}

const char *thneed_model_warning(const thneed_model *model, size_t index)
{
    return model && index < model->warnings.count ? model->warnings.items[index] : NULL;
}

size_t port_find(const port_list *ports, const char *name)
{
    EACH (port, *ports)
        if (strcmp(port->info.name, name) == 0)
            return INDEX_IN(*ports, port);
    return NONE;
}

size_t port_look_up(const port_list *ports, const char *name)
{
    size_t index = port_find(ports, name);
    EACH (port, *ports)
        if (index == NONE && port->info.alias && strcmp(port->info.alias, name) == 0)
            index = INDEX_IN(*ports, port);
    return index;
}

size_t model_region_size(const thneed_model *model, const struct region *region)
{
    return box_size(&region->box, &model->views.items[region->view].image);
}

size_t model_role_size(const thneed_model *model, enum role role)
{
    size_t size = 0;
    EACH (allocation, model->allocations)
        size += allocation_role_size(allocation, role);
    return size;
}

static bool ends_launch(const thneed_model *model, const struct command *command)
{
    return command->operation == OP_LAUNCH && (command->phase == 0 || command->phase == model->phase_count);
}

size_t model_launch_number(const thneed_model *model, size_t command)
{
    size_t number = 0;
    for (size_t i = 0; i < command; i++)
        number += ends_launch(model, &model->commands.items[i]);
    return number;
}

size_t *model_number_launches(struct arena *arena, const thneed_model *model)
{
    size_t *numbers = NEW(arena, size_t, model->commands.count);
    for (size_t i = 1; numbers && i < model->commands.count; i++)
        numbers[i] = numbers[i - 1] + ends_launch(model, &model->commands.items[i - 1]);
    return numbers;
}

const char *thneed_model_host_step(const thneed_model *model, size_t stage)
{
    static _Thread_local char text[512];
    if (stage == 0 || stage >= thneed_model_stage_count(model))
        return NULL;
    const char *before = NULL, *after = NULL;
    size_t number = 0;
    EACH (command, model->commands) {
        if (!ends_launch(model, command))
            continue;
        if (command->stage >= stage) {
            after = command->launch.kernel;
            break;
        }
        before = command->launch.kernel;
        number++;
    }
    if (before && after)
        snprintf(text, sizeof text, "host step between launch %zu (%s) and launch %zu (%s)", number - 1,
                 before, number, after);
    else if (before)
        snprintf(text, sizeof text, "host step after launch %zu (%s)", number - 1, before);
    else
        snprintf(text, sizeof text, "host step before launch 0 (%s)", after ? after : "none");
    return make_printable(text);
}

void allocation_initial_bytes(const struct allocation *allocation, uint8_t *bytes)
{
    EACH (range, allocation->ranges)
        if (range->data.size)
            memcpy(bytes + range->offset, range->data.data, range->size);
}

size_t allocation_role_size(const struct allocation *allocation, enum role role)
{
    size_t size = 0;
    EACH (range, allocation->ranges)
        size += range->role == role ? range->size : 0;
    return size;
}

bool may_be_emulated(const thneed_model *model, const struct view *view)
{
    return (view->image.row_pitch || view->image.type == CL_MEM_OBJECT_IMAGE1D) &&
           !model->allocations.items[view->allocation].image.type;
}

bool model_has_images_over_buffers(const thneed_model *model)
{
    EACH (view, model->views)
        if (may_be_emulated(model, view))
            return true;
    return false;
}

bool target_equal(const struct target *a, const struct target *b)
{
    return strcmp(a->platform, b->platform) == 0 && strcmp(a->device, b->device) == 0 &&
           strcmp(a->driver, b->driver) == 0 &&
           (!a->version || !b->version || strcmp(a->version, b->version) == 0);
}

struct binary *program_find_binary(const struct program *program, size_t target)
{
    EACH (binary, program->binaries)
        if (binary->target == target)
            return binary;
    return NULL;
}

uint64_t program_identity(const struct program *program)
{
    uint64_t hash = hash_bytes(program->linked, bytes_of_text(program->options));
    EACH (unit, program->units)
        hash =
            hash_bytes(hash_bytes(hash_number(hash, unit->kind), unit->code), bytes_of_text(unit->options));
    if (program->units.count == 0)
        EACH (binary, program->binaries)
            hash = hash_bytes(hash, binary->code);
    return hash;
}

size_t command_next_view(const struct command *command, size_t *cursor)
{
    if (command->operation == OP_LAUNCH) {
        while (*cursor < command->launch.arguments.count) {
            const struct argument *argument = &command->launch.arguments.items[(*cursor)++];
            if (argument->kind == ARGUMENT_VIEW)
                return argument->view;
        }
        return NONE;
    }
    size_t position = (*cursor)++;
    if (position == 0)
        return command->operation == OP_READ ? command->source.view : command->target.view;
    return position == 1 && command->operation == OP_COPY ? command->source.view : NONE;
}

bool allocation_is_weights(const struct allocation *allocation)
{
    return allocation_role_size(allocation, ROLE_WEIGHTS) == allocation->size;
}

struct region view_region(const thneed_model *model, size_t view, struct span bytes)
{
    const struct image_layout *image = &model->views.items[view].image;
    return (struct region){view, image->type ? image_box(image) : linear_box(bytes.start, span_size(bytes))};
}

struct region whole_region(const thneed_model *model, size_t view)
{
    return view_region(model, view, (struct span){0, model->views.items[view].size});
}
