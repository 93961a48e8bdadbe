#include "capture/hooks/hooks.h"
#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

static const cl_mem_flags standard_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR |
    CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS |
    CL_MEM_KERNEL_READ_AND_WRITE;

static void record_initial_data(struct memory_object *object, cl_mem_flags flags, struct host_memory data)
{
    size_t size = span_size(object->span);
    struct box box = object->image.type ? image_box(&object->image) : linear_box(0, size);
    /* What the driver copies must stand still during the call. */
    struct host_bytes bytes =
        take_bytes(record_host_access(COMMAND_WRITE, (struct object_box){object, box}, CROSSING_CREATION),
                   &(struct look){data, .stands_still = !(flags & CL_MEM_USE_HOST_PTR)});
    struct host_view *view = flags & CL_MEM_USE_HOST_PTR ? view_add(object, box, data, 0) : NULL;
    if (view) {
        view->open = true;
        view->bytes = bytes;
    }
}

static cl_mem created(struct new_object made, struct host_memory data)
{
    if (made.handle && made.flags & ~standard_flags)
        recorder_refuse("a vendor's memory flags (%#llx), such as those that import a dma-buf",
                        (unsigned long long)(made.flags & ~standard_flags));
    if (!made.handle || !recorder_enter())
        return made.handle;
    views_forget(object_last_at(made.handle));
    struct memory_object *object = object_add(&made);
    if (object && made.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) && data.base && !made.parent)
        record_initial_data(object, made.flags, data);
    recorder_leave();
    return made.handle;
}

static cl_mem buffer_created(cl_mem buffer, cl_mem_flags flags, size_t size, const void *data)
{
    return created((struct new_object){buffer, .flags = flags, .size = size}, host_linear(data, size));
}

/* Drivers disagree on whether three channels are padded. */
static bool has_pixel_size(cl_mem image, size_t expected)
{
    size_t size = 0;
    if (ASK(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE, sizeof size, &size, NULL) && size != expected)
        recorder_refuse("an image whose pixels have %zu bytes on this driver, expected %zu", size, expected);
    return size == expected;
}

static cl_mem image_created(cl_mem handle, cl_mem_flags flags, const cl_image_format *format,
                            const cl_image_desc *description, const void *data)
{
    if (!handle)
        return NULL;
    cl_mem_object_type type = description->image_type;
    struct image_layout image = {type,
                                 format->image_channel_order,
                                 format->image_channel_data_type,
                                 {description->image_width, 1, 1},
                                 0};
    if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D)
        image.extent[1] = description->image_height;
    if (type == CL_MEM_OBJECT_IMAGE3D)
        image.extent[2] = description->image_depth;
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        image.extent[type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2] = description->image_array_size;
    if (image_pixel_size(&image) == 0 || description->num_mip_levels > 1 || description->num_samples > 0) {
        recorder_refuse("an image with mipmaps, samples or a vendor's format");
        return handle;
    }
    if (!has_pixel_size(handle, image_pixel_size(&image)))
        return handle;
    size_t size = image_packed_size(&image);
    if (description->buffer && type == CL_MEM_OBJECT_IMAGE2D) {
        image.row_pitch =
            description->image_row_pitch ? description->image_row_pitch : size / image.extent[1];
        size = image.row_pitch * image.extent[1];
    }
    struct host_memory host =
        host_image(data, &image, image.extent, description->image_row_pitch, description->image_slice_pitch);
    return created((struct new_object){handle, description->buffer, flags, 0, size, image}, host);
}

static cl_mem refuse_properties(cl_mem handle, const cl_mem_properties *properties)
{
    if (handle && properties && properties[0])
        recorder_refuse("external memory such as a dma-buf import (memory property %#llx)",
                        (unsigned long long)properties[0]);
    return handle;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *data, cl_int *code)
{
    return buffer_created(driver.clCreateBuffer(context, flags, size, data, code), flags, size, data);
}

static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                                            cl_mem_flags flags, size_t size, void *data, cl_int *code)
{
    cl_mem buffer = driver.clCreateBufferWithProperties(context, properties, flags, size, data, code);
    return buffer_created(refuse_properties(buffer, properties), flags, size, data);
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *info, cl_int *code)
{
    cl_mem buffer = driver.clCreateSubBuffer(parent, flags, type, info, code);
    const cl_buffer_region *region = info;
    if (!buffer)
        return NULL;
    return created((struct new_object){buffer, parent, flags, region->origin, .size = region->size},
                   (struct host_memory){0});
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *data, cl_int *code)
{
    cl_mem image = driver.clCreateImage(context, flags, format, description, data, code);
    return image_created(image, flags, format, description, data);
}

static cl_mem create_image_with_properties(cl_context context, const cl_mem_properties *properties,
                                           cl_mem_flags flags, const cl_image_format *format,
                                           const cl_image_desc *description, void *data, cl_int *code)
{
    cl_mem image =
        driver.clCreateImageWithProperties(context, properties, flags, format, description, data, code);
    return image_created(refuse_properties(image, properties), flags, format, description, data);
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t row_pitch, void *data, cl_int *code)
{
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch};
    cl_mem image = driver.clCreateImage2D(context, flags, format, width, height, row_pitch, data, code);
    return image_created(image, flags, format, &description, data);
}

static cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t depth, size_t row_pitch, size_t slice_pitch,
                              void *data, cl_int *code)
{
    cl_image_desc description = {
        CL_MEM_OBJECT_IMAGE3D,           width, height, depth, .image_row_pitch = row_pitch,
        .image_slice_pitch = slice_pitch};
    cl_mem image = driver.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                          slice_pitch, data, code);
    return image_created(image, flags, format, &description, data);
}

static void gain_reference(cl_mem handle)
{
    if (!recorder_enter())
        return;
    object_retain(handle);
    recorder_leave();
}

/* Their memory is the driver's, and goes with the object. True if there were any. */
static bool abandon_maps(const struct memory_object *object)
{
    bool found = false;
    for (struct host_view *view = object->root->views, *next; view; view = next) {
        next = view->next;
        if (view->map_flags && view->region.object == object) {
            expect_no_more_of(view, NULL);
            view_remove(view);
            found = true;
        }
    }
    return found;
}

static bool lose_reference(cl_mem handle, bool *had_maps)
{
    if (!recorder_enter())
        return false;
    struct memory_object *object = object_find(handle);
    bool was_counted = object != NULL;
    for (; object && object_release(object); object = object->parent)
        *had_maps |= abandon_maps(object);
    recorder_leave();
    return was_counted;
}

static cl_int retain(cl_mem handle)
{
    cl_int code = driver.clRetainMemObject(handle);
    if (code == CL_SUCCESS)
        gain_reference(handle);
    return code;
}

/* Counted first: afterwards the address may already be another thread's new object. */
static cl_int release(cl_mem handle)
{
    bool had_maps = false, was_counted = lose_reference(handle, &had_maps);
    cl_int code = driver.clReleaseMemObject(handle);
    if (code != CL_SUCCESS && had_maps)
        recorder_refuse("a release of a mapped object that failed (%d)", code);
    else if (code != CL_SUCCESS && was_counted)
        gain_reference(handle);
    return code;
}

void hook_memory(cl_icd_dispatch *table)
{
    HOOK(clCreateBuffer, create_buffer);
    HOOK(clCreateBufferWithProperties, create_buffer_with_properties);
    HOOK(clCreateSubBuffer, create_sub_buffer);
    HOOK(clCreateImage, create_image);
    HOOK(clCreateImageWithProperties, create_image_with_properties);
    HOOK(clCreateImage2D, create_image_2d);
    HOOK(clCreateImage3D, create_image_3d);
    HOOK(clRetainMemObject, retain);
    HOOK(clReleaseMemObject, release);
}
