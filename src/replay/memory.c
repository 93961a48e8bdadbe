#include "replay/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MIN_MAPPED_SIZE = 32 * 1024, /* below this, a copy is cheaper than a mapping */
    HUGE_PAGE_SIZE = 2 << 20,
};

static const cl_mem_flags access_flags[] = {[ACCESS_READ_WRITE] = CL_MEM_READ_WRITE,
                                            [ACCESS_READ] = CL_MEM_READ_ONLY,
                                            [ACCESS_WRITE] = CL_MEM_WRITE_ONLY};

static thneed_status create_image(struct context *context, const struct image_layout *image,
                                  cl_mem_flags flags, cl_mem buffer, void *bytes, cl_mem *object)
{
    cl_image_format format = {(cl_channel_order)image->channel_order, (cl_channel_type)image->channel_type};
    cl_image_desc description = {.image_type = (cl_mem_object_type)image->type,
                                 .image_width = image->extent[0],
                                 .image_height = image->extent[1],
                                 .image_depth = image->extent[2],
                                 .image_row_pitch = image->row_pitch,
                                 .buffer = buffer};
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        description.image_array_size = image->extent[1];
        description.image_height = 1;
    } else if (image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY) {
        description.image_array_size = image->extent[2];
        description.image_depth = 1;
    }
    cl_int code;
    *object = clCreateImage(context->handle, flags, &format, &description, bytes, &code);
    TRY_OPENCL(code, buffer ? "create an image over a buffer" : "create an image");
    return THNEED_OK;
}

static thneed_status create_object(struct context *context, const struct allocation *allocation,
                                   cl_mem_flags host_flag, void *bytes, cl_mem *object)
{
    cl_mem_flags flags = access_flags[allocation->access] | host_flag;
    if (allocation->image.type)
        return create_image(context, &allocation->image, flags, NULL, bytes, object);
    cl_int code;
    *object = clCreateBuffer(context->handle, flags, allocation->size, bytes, &code);
    TRY_OPENCL(code, "create a buffer");
    return THNEED_OK;
}

static thneed_status create_by_copy(struct context *context, const struct allocation *allocation,
                                    cl_mem *object)
{
    struct bytes whole = allocation->ranges.items[0].data;
    if (whole.size == allocation->size)
        return create_object(context, allocation, CL_MEM_COPY_HOST_PTR, (void *)whole.data, object);
    uint8_t *bytes = calloc(allocation->size, 1);
    if (!bytes)
        return FAIL_MEMORY();
    allocation_initial_bytes(allocation, bytes);
    thneed_status status = create_object(context, allocation, CL_MEM_COPY_HOST_PTR, bytes, object);
    free(bytes);
    return status;
}

/* The mapping is private, so a kernel that does write to "weights" changes neither the file nor another
 * session. */
static void place_range(const struct mapped_file *file, const struct range *range, uint8_t *destination,
                        size_t page)
{
    size_t in_file = (uintptr_t)range->data.data - (uintptr_t)file->bytes.data;
    size_t mapped = range->size / page * page;
    bool can_map = in_file < file->bytes.size && in_file % page == 0 && range->offset % page == 0 && mapped;
    if (!can_map || mmap(destination, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED,
                         file->descriptor, (off_t)in_file) == MAP_FAILED)
        mapped = 0;
    memcpy(destination + mapped, range->data.data + mapped, range->size - mapped);
}

static thneed_status create_by_mapping(struct context *context, const thneed_model *model,
                                       const struct allocation *allocation, struct storage *storage)
{
    /* A spare page at each end: kernels that read a little past a buffer get away with it in the app, too. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = round_up(allocation->size, page) + 2 * page;
    uint8_t *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return FAIL(THNEED_ERROR_MEMORY, "cannot map host memory: %s", strerror(errno));
    storage->mapping = mapping;
    storage->mapping_size = size;
    if (size >= HUGE_PAGE_SIZE)
        madvise(mapping, size, MADV_HUGEPAGE);
    EACH (range, allocation->ranges)
        if (range->data.size)
            place_range(&model->file, range, mapping + page + range->offset, page);
    return create_object(context, allocation, CL_MEM_USE_HOST_PTR, mapping + page, &storage->object);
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
        TRY_OPENCL(code, "create a sub-buffer");
    }
    if (!image_over_buffer)
        return THNEED_OK;
    cl_mem buffer = *object;
    thneed_status status =
        create_image(context, &view->image, access_flags[allocation->access], buffer, NULL, object);
    clReleaseMemObject(buffer); /* the image holds it */
    return status;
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

static thneed_status create_view(struct memory *memory, struct context *context, size_t index)
{
    const struct view *view = &memory->model->views.items[index];
    const index_list *rotation = memory->storages[view->allocation].rotation;
    for (size_t turn = 0; turn < (rotation ? rotation->count : 1); turn++) {
        cl_mem *object = APPEND(&memory->arena, memory->views[index]);
        if (!object)
            return FAIL_MEMORY();
        TRY(create_view_object(context, &memory->model->allocations.items[view->allocation], view,
                               storage_in_frame(memory, view->allocation, turn), object));
    }
    return THNEED_OK;
}

thneed_status memory_create(struct memory *memory, struct context *context, const thneed_model *model)
{
    *memory = (struct memory){.model = model};
    memory->storages = NEW(&memory->arena, struct storage, model->allocations.count);
    memory->views = NEW(&memory->arena, view_objects, model->views.count);
    if (!memory->storages || !memory->views)
        return FAIL_MEMORY();
    EACH (allocation, model->allocations) {
        size_t index = INDEX_IN(model->allocations, allocation);
        struct storage *storage = &memory->storages[index];
        bool map =
            context->shares_host_memory && !allocation->image.type && allocation->size >= MIN_MAPPED_SIZE;
        TRY_WITHIN(map ? create_by_mapping(context, model, allocation, storage)
                       : create_by_copy(context, allocation, &storage->object),
                   "allocation %zu (%zu bytes)", index, allocation->size);
    }
    EACH (rotation, model->rotations)
        EACH (member, *rotation) {
            memory->storages[*member].rotation = rotation;
            memory->storages[*member].rotation_place = INDEX_IN(*rotation, member);
        }
    for (size_t view = 0; view < model->views.count; view++)
        TRY_WITHIN(create_view(memory, context, view), "view %zu", view);
    return THNEED_OK;
}

void memory_destroy(struct memory *memory)
{
    for (size_t view = 0; memory->views && view < memory->model->views.count; view++)
        EACH (object, memory->views[view])
            if (*object)
                clReleaseMemObject(*object);
    for (size_t i = 0; memory->storages && i < memory->model->allocations.count; i++) {
        const struct storage *storage = &memory->storages[i];
        if (storage->object)
            clReleaseMemObject(storage->object);
        if (storage->mapping)
            munmap(storage->mapping, storage->mapping_size);
    }
    arena_free(&memory->arena);
    *memory = (struct memory){0};
}
