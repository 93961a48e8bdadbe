#include "replay/memory.h"

#include "replay/support.h"

thneed_status memory_prepare(struct memory *memory, struct arena *arena, const thneed_model *model)
{
    *memory = (struct memory){.model = model,
                              .storages = NEW(arena, struct storage, model->allocations.count),
                              .substitutes = NEW(arena, struct substitute, model->views.count)};
    if (!memory->storages || !memory->substitutes)
        return FAIL_MEMORY();
    EACH (rotation, model->rotations)
        EACH (member, *rotation) {
            memory->storages[*member].rotation = rotation;
            memory->storages[*member].rotation_place = INDEX_IN(*rotation, member);
        }
    return THNEED_OK;
}

static cl_mem storage_in_frame(const struct memory *memory, size_t allocation, size_t frame)
{
    const struct storage *storage = &memory->storages[allocation];
    const index_list *rotation = storage->rotation;
    if (rotation)
        storage = &memory->storages[rotation->items[(storage->rotation_place + frame) % rotation->count]];
    return storage->object;
}

cl_mem memory_allocation(const struct memory *memory, size_t allocation)
{
    return storage_in_frame(memory, allocation, memory->frame);
}

bool memory_is_working(const struct memory *memory, size_t allocation)
{
    const index_list *rotation = memory->storages[allocation].rotation;
    for (size_t i = 0; i < (rotation ? rotation->count : 1); i++)
        if (allocation_role_size(
                &memory->model->allocations.items[rotation ? rotation->items[i] : allocation], ROLE_SCRATCH))
            return true;
    return false;
}

static thneed_status create_storage(struct memory *memory, struct context *context, size_t index,
                                    bool trust_weights)
{
    const struct allocation *allocation = &memory->model->allocations.items[index];
    struct storage *storage = &memory->storages[index];
    if (allocation->image.type && device_find_target(&context->device, memory->model) == NONE)
        TRY_WITHIN(check_image_support(context, &allocation->image, access_flags[allocation->access]),
                   "allocation %zu", index);
    storage->is_shared = context->weights && !storage->rotation &&
                         allocation_role_size(allocation, ROLE_WEIGHTS) == allocation->size &&
                         (trust_weights || allocation->access == ACCESS_READ);
    if (!storage->is_shared)
        return storage_create(context, memory->model, index, storage);
    if (!context->weights[index].object)
        TRY(storage_create(context, memory->model, index, &context->weights[index]));
    storage->object = context->weights[index].object;
    return THNEED_OK;
}

static thneed_status create_view_object(struct context *context, const struct allocation *allocation,
                                        const struct view *view, cl_mem storage, cl_mem *object)
{
    cl_int code;
    bool image_over_buffer = view->image.type && !allocation->image.type;
    if (view->offset == 0 && (view->size == allocation->size || image_over_buffer)) {
        TRY_OPENCL(clRetainMemObject(storage), "retain a buffer");
        *object = storage;
    } else {
        cl_buffer_region region = {view->offset, view->size};
        *object = clCreateSubBuffer(storage, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
        if (code == CL_MISALIGNED_SUB_BUFFER_OFFSET)
            return FAIL(THNEED_ERROR_UNSUPPORTED,
                        "it is a sub-buffer from byte %zu, and %s needs a multiple of %zu", view->offset,
                        context->device.target.device,
                        (size_t)device_number(context->device.id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
        TRY_OPENCL(code, "create a sub-buffer");
    }
    if (!image_over_buffer)
        return THNEED_OK;
    cl_mem buffer = *object;
    thneed_status status =
        image_create(context, &view->image, access_flags[allocation->access], buffer, NULL, object);
    clReleaseMemObject(buffer); /* the image holds it */
    return status;
}

static void release_view(struct view_objects *objects)
{
    EACH (object, objects->turns)
        if (*object)
            clReleaseMemObject(*object);
    if (objects->packed_rows)
        clReleaseMemObject(objects->packed_rows);
    *objects = (struct view_objects){0};
}

static thneed_status create_real_view(struct memory *memory, struct context *context, size_t index)
{
    const struct view *view = &memory->model->views.items[index];
    const index_list *rotation = memory->storages[view->allocation].rotation;
    for (size_t turn = 0; turn < (rotation ? rotation->count : 1); turn++) {
        cl_mem *object = APPEND(&memory->arena, memory->views[index].turns);
        if (!object)
            return FAIL_MEMORY();
        TRY(create_view_object(context, &memory->model->allocations.items[view->allocation], view,
                               storage_in_frame(memory, view->allocation, turn), object));
    }
    return THNEED_OK;
}

static thneed_status create_emulated_view(struct memory *memory, struct context *context, size_t index)
{
    struct view_objects *objects = &memory->views[index];
    const struct view *view = &memory->model->views.items[index];
    struct image_layout image = view->image;
    size_t row_size = image.extent[0] * image_pixel_size(&image);
    cl_mem *object = APPEND(&memory->arena, objects->turns);
    if (!object)
        return FAIL_MEMORY();
    if (!memory->emulates)
        write_log(context->options,
                  "%s cannot lay the model's %dD images over buffers, so they are copied for each use",
                  context->device.target.device, image.row_pitch ? 2 : 1);
    memory->emulates = objects->is_emulated = true;
    cl_int code;
    objects->packed_rows =
        clCreateBuffer(context->handle, CL_MEM_READ_WRITE, row_size * image.extent[1], NULL, &code);
    TRY_OPENCL(code, "create a buffer");
    image.row_pitch = 0;
    cl_mem_flags flags = access_flags[memory->model->allocations.items[view->allocation].access];
    TRY(check_image_support(context, &image, flags));
    return image_create(context, &image, flags, NULL, NULL, object);
}

static thneed_status create_view(struct memory *memory, struct context *context, size_t index)
{
    const struct view *view = &memory->model->views.items[index];
    if (!may_be_emulated(memory->model, view))
        return create_real_view(memory, context, index);
    size_t pitch_unit = context->pitch_alignment * image_pixel_size(&view->image);
    if (pitch_unit && view->image.row_pitch && view->image.row_pitch % pitch_unit == 0 &&
        create_real_view(memory, context, index) == THNEED_OK)
        return THNEED_OK;
    release_view(&memory->views[index]);
    return create_emulated_view(memory, context, index);
}

thneed_status memory_allocate(struct memory *memory, struct context *context, bool trust_weights)
{
    const thneed_model *model = memory->model;
    memory->views = NEW(&memory->arena, struct view_objects, model->views.count);
    if (!memory->views)
        return FAIL_MEMORY();
    for (size_t index = 0; index < model->allocations.count; index++)
        if (!memory->storages[index].object)
            TRY(create_storage(memory, context, index, trust_weights));
    for (size_t view = 0; view < model->views.count; view++)
        TRY_WITHIN(create_view(memory, context, view), "view %zu", view);
    return THNEED_OK;
}

void memory_release(struct memory *memory, bool all)
{
    for (size_t view = 0; memory->views && view < memory->model->views.count; view++)
        release_view(&memory->views[view]);
    for (size_t i = 0; memory->storages && i < memory->model->allocations.count; i++)
        if (!memory->storages[i].is_shared && (all || memory_is_working(memory, i)))
            storage_destroy(&memory->storages[i]);
    arena_free(&memory->arena);
    memory->views = NULL;
    memory->emulates = false;
}
