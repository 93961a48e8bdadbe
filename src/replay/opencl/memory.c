#include "replay/opencl/session.h"

static thneed_status create_storage(struct opencl_session *session, size_t index)
{
    struct context *context = session->context;
    struct placement *placement = &session->core.placements[index];
    const struct allocation *allocation = &session->core.model->allocations.items[index];
    struct storage *storage = &session->storages[index];
    if (allocation->image.type && device_find_target(&context->device, session->core.model) == NONE)
        TRY_WITHIN(check_image_support(context, &allocation->image, access_flags[allocation->access]),
                   "allocation %zu", index);
    placement->is_shared = context->weights && !placement->rotation && allocation_is_weights(allocation) &&
                           (session->core.options.trust_weights || allocation->access == ACCESS_READ);
    if (!placement->is_shared)
        return storage_create(context, session->core.model, index, storage);
    if (!context->weights[index].object)
        TRY(storage_create(context, session->core.model, index, &context->weights[index]));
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

static thneed_status create_real_view(struct opencl_session *session, size_t index)
{
    const struct view *view = &session->core.model->views.items[index];
    const index_list *rotation = session->core.placements[view->allocation].rotation;
    for (size_t turn = 0; turn < (rotation ? rotation->count : 1); turn++) {
        cl_mem *object = APPEND(&session->allocated, session->views[index].turns);
        if (!object)
            return FAIL_MEMORY();
        TRY(create_view_object(
            session->context, &session->core.model->allocations.items[view->allocation], view,
            session->storages[session_memory_owner(&session->core, view->allocation, turn)].object, object));
    }
    return THNEED_OK;
}

static thneed_status create_emulated_view(struct opencl_session *session, size_t index)
{
    struct context *context = session->context;
    struct view_objects *objects = &session->views[index];
    const struct view *view = &session->core.model->views.items[index];
    struct image_layout image = view->image;
    size_t row_size = image.extent[0] * image_pixel_size(&image);
    cl_mem *object = APPEND(&session->allocated, objects->turns);
    if (!object)
        return FAIL_MEMORY();
    if (!session->emulates)
        write_log(context->options,
                  "%s cannot lay the model's %dD images over buffers, so they are copied for each use",
                  context->device.target.device, image.row_pitch ? 2 : 1);
    session->emulates = objects->is_emulated = true;
    cl_int code;
    objects->packed_rows =
        clCreateBuffer(context->handle, CL_MEM_READ_WRITE, row_size * image.extent[1], NULL, &code);
    TRY_OPENCL(code, "create a buffer");
    image.row_pitch = 0;
    cl_mem_flags flags = access_flags[session->core.model->allocations.items[view->allocation].access];
    TRY(check_image_support(context, &image, flags));
    return image_create(context, &image, flags, NULL, NULL, object);
}

static thneed_status create_view(struct opencl_session *session, size_t index)
{
    const struct view *view = &session->core.model->views.items[index];
    if (!may_be_emulated(session->core.model, view))
        return create_real_view(session, index);
    /* Only the driver knows which pitches it takes: some state their alignment in bytes, or waive it for one
     * row. */
    if (session->context->has_images_over_buffers && view->image.row_pitch &&
        create_real_view(session, index) == THNEED_OK)
        return THNEED_OK;
    release_view(&session->views[index]);
    return create_emulated_view(session, index);
}

thneed_status memory_allocate(struct opencl_session *session)
{
    const thneed_model *model = session->core.model;
    session->views = NEW(&session->allocated, struct view_objects, model->views.count);
    if (!session->views)
        return FAIL_MEMORY();
    for (size_t index = 0; index < model->allocations.count; index++)
        if (!session->storages[index].object)
            TRY(create_storage(session, index));
    for (size_t view = 0; view < model->views.count; view++)
        TRY_WITHIN(create_view(session, view), "view %zu", view);
    return THNEED_OK;
}

void memory_release(struct opencl_session *session, bool all)
{
    for (size_t view = 0; session->views && view < session->core.model->views.count; view++)
        release_view(&session->views[view]);
    for (size_t i = 0; session->storages && i < session->core.model->allocations.count; i++)
        if (!session->core.placements[i].is_shared && (all || session_is_working_memory(&session->core, i)))
            storage_destroy(&session->storages[i]);
    arena_free(&session->allocated);
    session->views = NULL;
    session->emulates = false;
}
