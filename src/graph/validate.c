/* After this, the executor follows any index and trusts any size without looking again. */
#include "graph/validate.h"

#include "base/table.h"

#include <CL/cl.h>
#include <string.h>

static size_t image_axes(size_t type)
{
    switch (type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        return 1;
    case CL_MEM_OBJECT_IMAGE2D:
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        return 2;
    case CL_MEM_OBJECT_IMAGE3D:
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        return 3;
    default:
        return 0;
    }
}

static thneed_status check_image(const struct image_layout *image)
{
    size_t axes = image_axes(image->type);
    REQUIRE(axes, "image type %#zx is unknown", image->type);
    REQUIRE(image_pixel_size(image), "image format %#zx, %#zx is unknown", image->channel_order,
            image->channel_type);
    for (size_t axis = 0; axis < 3; axis++)
        REQUIRE(axis < axes ? image->extent[axis] > 0 : image->extent[axis] == 1,
                "the image's extent does not suit its type");
    return THNEED_OK;
}

thneed_status allocation_validate_layout(const struct allocation *allocation)
{
    REQUIRE(allocation->size > 0, "it is empty");
    REQUIRE(allocation->size <= MAX_TOTAL_MEMORY, "it needs %zu bytes of memory, and the limit is 1 TiB",
            allocation->size);
    if (allocation->image.type) {
        TRY(check_image(&allocation->image));
        REQUIRE(allocation->image.type != CL_MEM_OBJECT_IMAGE1D_BUFFER && allocation->image.row_pitch == 0,
                "an image over a buffer must be a view");
        REQUIRE(image_packed_size(&allocation->image) == allocation->size, "its size is not its image's");
    }
    return THNEED_OK;
}

static thneed_status check_allocation(const struct allocation *allocation)
{
    TRY(allocation_validate_layout(allocation));
    size_t end = 0;
    EACH (range, allocation->ranges) {
        REQUIRE(range->offset == end && range->size > 0, "its ranges overlap or leave a gap at byte %zu",
                end);
        REQUIRE(range->data.size == 0 || range->data.size == range->size,
                "a range has %zu bytes of data, expected %zu", range->data.size, range->size);
        end = add_sizes(end, range->size);
    }
    REQUIRE(end == allocation->size, "its ranges cover %zu bytes, expected %zu", end, allocation->size);
    return THNEED_OK;
}

thneed_status view_validate(const thneed_model *model, const struct view *view)
{
    REQUIRE_INDEX(view->allocation, model->allocations, "allocation");
    const struct allocation *allocation = &model->allocations.items[view->allocation];
    const struct image_layout *image = &view->image;
    REQUIRE(view->size > 0 && add_sizes(view->offset, view->size) <= allocation->size,
            "it lies outside its allocation of %zu bytes", allocation->size);
    if (allocation->image.type) {
        REQUIRE(view->size == allocation->size && memcmp(image, &allocation->image, sizeof *image) == 0,
                "it differs from the image that it views");
    } else if (image->type) {
        TRY(check_image(image));
        size_t row = multiply_sizes(image->extent[0], image_pixel_size(image));
        bool is_2d = image->type == CL_MEM_OBJECT_IMAGE2D;
        REQUIRE(is_2d || image_axes(image->type) == 1, "this image type cannot view a buffer");
        REQUIRE(is_2d ? image->row_pitch >= row : image->row_pitch == 0,
                "its row pitch does not suit its width");
        REQUIRE((is_2d ? multiply_sizes(image->row_pitch, image->extent[1]) : row) <= view->size,
                "its image is larger than its %zu bytes", view->size);
    }
    return THNEED_OK;
}

static thneed_status check_rotation(const thneed_model *model, const index_list *rotation, bool *rotates)
{
    REQUIRE(rotation->count >= 2 && rotation->count <= MAX_ROTATION, "it has %zu members, expected 2 to %d",
            rotation->count, MAX_ROTATION);
    EACH (member, *rotation) {
        REQUIRE_INDEX(*member, model->allocations, "allocation");
        const struct allocation *first = &model->allocations.items[rotation->items[0]];
        const struct allocation *allocation = &model->allocations.items[*member];
        REQUIRE(!rotates[*member], "allocation %zu rotates twice", *member);
        REQUIRE(allocation->size == first->size && allocation->access == first->access &&
                    memcmp(&allocation->image, &first->image, sizeof first->image) == 0,
                "allocation %zu is unlike the first", *member);
        rotates[*member] = true;
    }
    return THNEED_OK;
}

static thneed_status check_port(const thneed_model *model, const struct port *port, bool is_input)
{
    const thneed_port *info = &port->info;
    size_t size = thneed_type_size(info->type);
    REQUIRE(info->size > 0 && info->size < MAX_TOTAL_MEMORY && info->size % size == 0,
            "its size does not suit its type");
    for (size_t axis = 0; axis < info->rank; axis++)
        size = multiply_sizes(size, info->shape[axis]);
    REQUIRE(info->rank == 0 || size == info->size, "its shape does not suit its size");
    REQUIRE(info->stage < model->stage_count, "there is no stage %zu", info->stage);
    size_t initial_size =
        is_input && (info->optional || (info->fed_back && !info->prompted)) ? info->size : 0;
    REQUIRE(port->initial.size == initial_size, "its initial value has %zu bytes, expected %zu",
            port->initial.size, initial_size);
    if (info->fed_back) {
        REQUIRE_INDEX(port->feedback_output, model->outputs, "output");
        REQUIRE(is_input && add_sizes(port->feedback_offset, info->size) <=
                                model->outputs.items[port->feedback_output].info.size,
                "it lies outside the output that feeds it");
    }
    return THNEED_OK;
}

static thneed_status check_ports(const thneed_model *model, const port_list *ports, struct arena *scratch)
{
    struct table names = {0};
    EACH (port, *ports) {
        uint64_t name = hash_bytes(0, bytes_of_text(port->info.name));
        REQUIRE(table_get(&names, name) == NONE, "two ports are named %s", port->info.name);
        if (!table_set(&names, scratch, name, 0))
            return FAIL_MEMORY();
        TRY_WITHIN(check_port(model, port, ports == &model->inputs), "%s", port->info.name);
    }
    return THNEED_OK;
}

static thneed_status check_values(const port_list *ports, const bytes_list *values)
{
    REQUIRE(values->count == ports->count, "it has %zu values, expected %zu", values->count, ports->count);
    ENUMERATE (index, port, *ports)
        REQUIRE(values->items[index].size == port->info.size, "%s has the wrong size", port->info.name);
    return THNEED_OK;
}

static thneed_status check_program(const thneed_model *model, const struct program *program)
{
    REQUIRE(program->units.count || program->binaries.count || model->machine_code.count,
            "it has neither source nor binary");
    REQUIRE(program->linked || program->units.count <= 1, "it has several units, but is not linked");
    EACH (unit, program->units)
        REQUIRE(unit->code.size > 0, "it has an empty unit");
    EACH (binary, program->binaries) {
        REQUIRE_INDEX(binary->target, model->targets, "target");
        REQUIRE(binary->code.size > 0, "it has an empty binary");
    }
    return THNEED_OK;
}

static thneed_status check_memory(const thneed_model *model, struct arena *scratch)
{
    size_t total = 0;
    EACH (allocation, model->allocations) {
        TRY_WITHIN(check_allocation(allocation), "allocation %zu", INDEX_IN(model->allocations, allocation));
        total = add_sizes(total, allocation->size);
    }
    REQUIRE(total < SIZE_MAX && total <= MAX_TOTAL_MEMORY,
            "it needs %zu bytes of memory, and the limit is 1 TiB", total);
    EACH (view, model->views)
        TRY_WITHIN(view_validate(model, view), "view %zu", INDEX_IN(model->views, view));
    bool *rotates = NEW(scratch, bool, model->allocations.count);
    if (!rotates)
        return FAIL_MEMORY();
    ENUMERATE (index, rotation, model->rotations)
        TRY_WITHIN(check_rotation(model, rotation, rotates), "rotation %zu", index);
    return THNEED_OK;
}

static thneed_status check_model(const thneed_model *model, struct arena *scratch)
{
    EACH (program, model->programs)
        TRY_WITHIN(check_program(model, program), "program %zu", INDEX_IN(model->programs, program));
    TRY(check_memory(model, scratch));
    TRY(check_ports(model, &model->outputs, scratch));
    TRY(check_ports(model, &model->inputs, scratch));
    TRY(check_variation(model));
    TRY(check_commands(model, scratch));
    ENUMERATE (index, frame, model->frames) {
        TRY_WITHIN(check_values(&model->inputs, &frame->inputs), "recorded frame %zu", index);
        TRY_WITHIN(check_values(&model->outputs, &frame->outputs), "recorded frame %zu", index);
        REQUIRE(frame->hashes.size == 0 || frame->hashes.size == model->commands.count * sizeof(uint64_t),
                "recorded frame %zu: expected a hash for each command", index);
    }
    return THNEED_OK;
}

thneed_status model_validate(const thneed_model *model)
{
    struct arena scratch = {0};
    thneed_status status = check_model(model, &scratch);
    arena_free(&scratch);
    return status;
}
