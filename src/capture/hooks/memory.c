#include "capture/hooks/hooks.h"
#include "capture/hooks/imports.h"
#include "capture/state/in_flight.h"
#include "capture/state/pointers.h"
#include "capture/state/recording.h"

static void record_initial_data(struct memory_object *object, struct origin origin, struct host_memory data)
{
    struct box box = object->image.type ? image_box(&object->image) : linear_box(0, span_size(object->span));
    struct host_view *view = origin.flags & CL_MEM_USE_HOST_PTR ? view_add(object, box, data, 0) : NULL;
    if (view && origin.has_descriptor && !view_attach_dma_buf(view, origin.descriptor))
        return;
    /* What the driver copies must stand still during the call. */
    struct host_bytes bytes =
        take_bytes(record_host_access(COMMAND_WRITE, (struct object_box){object, box}, CROSSING_CREATION),
                   &(struct look){view ? view->host : data, .stands_still = !view});
    if (view) {
        view->open = true;
        view->bytes = bytes;
    }
}

static cl_mem created(struct new_object made, struct origin origin, struct host_memory data)
{
    if (!made.handle || !recorder_enter())
        return made.handle;
    made.flags = origin.flags;
    /* A buffer over SVM has that for its storage. */
    struct place place = made.flags & CL_MEM_USE_HOST_PTR && !made.parent && !made.image.type
                             ? place_of(data.base)
                             : (struct place){0};
    if (place.allocation) {
        made.parent = place.allocation;
        made.offset = place.offset;
    }
    views_forget(object_last_at(made.handle));
    struct memory_object *object = object_add(&made);
    if (object && !made.parent &&
        (origin.has_descriptor || (data.base && made.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))))
        record_initial_data(object, origin, data);
    recorder_leave();
    return made.handle;
}

cl_mem buffer_created(cl_mem buffer, size_t size, struct origin origin)
{
    return created((struct new_object){buffer, .size = size}, origin, host_linear(origin.pointer, size));
}

/* Drivers disagree on whether three channels are padded. */
static bool has_pixel_size(cl_mem image, size_t expected)
{
    size_t size = 0;
    if (ASK(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE, sizeof size, &size, NULL) && size != expected)
        recorder_refuse(AVOID_FEATURE, "an image whose pixels have %zu bytes on this driver, expected %zu",
                        size, expected);
    return size == expected;
}

static cl_mem image_created(cl_mem handle, const cl_image_format *format, const cl_image_desc *description,
                            struct origin origin)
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
        recorder_refuse(AVOID_FEATURE, "an image with mipmaps, samples or a vendor's format");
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
    struct host_memory host = host_image(origin.pointer, &image, image.extent, description->image_row_pitch,
                                         description->image_slice_pitch);
    return created((struct new_object){handle, description->buffer, .size = size, .image = image}, origin,
                   host);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *data, cl_int *code)
{
    cl_mem buffer = driver.clCreateBuffer(context, flags, size, data, code);
    return buffer_created(buffer, size, origin_of(buffer, NULL, flags, data));
}

static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                                            cl_mem_flags flags, size_t size, void *data, cl_int *code)
{
    cl_mem buffer = driver.clCreateBufferWithProperties(context, properties, flags, size, data, code);
    return buffer_created(buffer, size, origin_of(buffer, properties, flags, data));
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *info, cl_int *code)
{
    cl_mem buffer = driver.clCreateSubBuffer(parent, flags, type, info, code);
    const cl_buffer_region *region = info;
    if (!buffer)
        return NULL;
    return created((struct new_object){buffer, parent, .offset = region->origin, .size = region->size},
                   origin_of(buffer, NULL, flags, NULL), (struct host_memory){0});
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *data, cl_int *code)
{
    cl_mem image = driver.clCreateImage(context, flags, format, description, data, code);
    return image_created(image, format, description, origin_of(image, NULL, flags, data));
}

static cl_mem create_image_with_properties(cl_context context, const cl_mem_properties *properties,
                                           cl_mem_flags flags, const cl_image_format *format,
                                           const cl_image_desc *description, void *data, cl_int *code)
{
    cl_mem image =
        driver.clCreateImageWithProperties(context, properties, flags, format, description, data, code);
    return image_created(image, format, description, origin_of(image, properties, flags, data));
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t row_pitch, void *data, cl_int *code)
{
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch};
    cl_mem image = driver.clCreateImage2D(context, flags, format, width, height, row_pitch, data, code);
    return image_created(image, format, &description, origin_of(image, NULL, flags, data));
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
    return image_created(image, format, &description, origin_of(image, NULL, flags, data));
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
    for (; object && object_release(object); object = object->parent) {
        *had_maps |= abandon_maps(object);
        /* A camera has few buffers, and wants each back. */
        if (object->views && object->views->dma_buf.is_attached)
            views_forget(object);
    }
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
        recorder_refuse(MEND_FAILURE, "a release of a mapped object that failed (%d)", code);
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
