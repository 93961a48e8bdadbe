#include "replay/core/host_memory.h"
#include "replay/opencl/context.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MIN_MAPPED_SIZE = 16 * 1024 }; /* below this, a copy is cheaper than a mapping */

const cl_mem_flags access_flags[] = {[ACCESS_READ_WRITE] = CL_MEM_READ_WRITE,
                                     [ACCESS_READ] = CL_MEM_READ_ONLY,
                                     [ACCESS_WRITE] = CL_MEM_WRITE_ONLY};

thneed_status image_create(struct context *context, const struct image_layout *image, cl_mem_flags flags,
                           cl_mem buffer, void *bytes, cl_mem *object)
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
    if (code == CL_SUCCESS)
        return THNEED_OK;
    TRY(check_image_support(context, image, flags));
    return FAIL_OPENCL(code, "create an image");
}

static thneed_status create_object(struct context *context, const struct allocation *allocation,
                                   cl_mem_flags host_flag, void *bytes, cl_mem *object)
{
    cl_mem_flags flags = access_flags[allocation->access] | host_flag;
    if (allocation->image.type)
        return image_create(context, &allocation->image, flags, NULL, bytes, object);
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

static void CL_CALLBACK unmap(cl_mem unused, void *data)
{
    (void)unused;
    mapping_destroy(data);
    free(data);
}

static thneed_status create_by_mapping(struct context *context, const thneed_model *model,
                                       const struct allocation *allocation, struct storage *storage)
{
    cl_mem *object = &storage->object;
    struct mapping *mapping = calloc(1, sizeof *mapping);
    if (!mapping)
        return FAIL_MEMORY();
    thneed_status status = mapping_create_for(model, allocation, mapping);
    if (status == THNEED_OK)
        status = create_object(context, allocation, CL_MEM_USE_HOST_PTR, mapping->bytes, object);
    /* A driver may still use the memory after the release, until it says that the object is gone. */
    cl_int code =
        status == THNEED_OK ? clSetMemObjectDestructorCallback(*object, unmap, mapping) : CL_SUCCESS;
    if (code != CL_SUCCESS) {
        clReleaseMemObject(*object);
        *object = NULL;
        status = FAIL_OPENCL(code, "create a buffer");
    }
    if (status == THNEED_OK)
        storage->mapping = mapping;
    else
        unmap(NULL, mapping);
    return status;
}

/* On a CPU, a mapping also returns its memory for certain. A GPU's driver places working memory better
 * itself. */
static bool is_mapped(const struct context *context, const struct allocation *allocation)
{
    bool has_data = false;
    EACH (range, allocation->ranges)
        has_data |= range->role == ROLE_WEIGHTS && range->data.size >= MIN_MAPPED_SIZE;
    return context->shares_host_memory && !allocation->image.type && allocation->size >= MIN_MAPPED_SIZE &&
           (has_data || context->is_cpu);
}

thneed_status storage_create(struct context *context, const thneed_model *model, size_t index,
                             struct storage *storage)
{
    const struct allocation *allocation = &model->allocations.items[index];
    thneed_status status = is_mapped(context, allocation)
                               ? create_by_mapping(context, model, allocation, storage)
                               : create_by_copy(context, allocation, &storage->object);
    if (status == THNEED_OK)
        return status;
    storage_destroy(storage);
    return FAIL_WITHIN(status, "allocation %zu (%zu bytes)", index, allocation->size);
}

void storage_destroy(struct storage *storage)
{
    /* The pages go back now, and the addresses when the driver is done. */
    if (storage->mapping)
        madvise(storage->mapping->start, storage->mapping->size, MADV_DONTNEED);
    storage->mapping = NULL;
    if (storage->object)
        clReleaseMemObject(storage->object);
    storage->object = NULL;
}
