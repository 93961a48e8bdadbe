/* Buffers, sub-buffers and images. */
#include "capture/completion.h"

static struct registry objects;
static uint64_t object_count;

static const cl_mem_flags standard_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR |
    CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS |
    CL_MEM_KERNEL_READ_AND_WRITE;

struct memory_object *memory_find(cl_mem handle)
{
    struct memory_object *object = registry_find(&objects, handle);
    return object && object->references ? object : NULL;
}

struct record_region memory_region(const struct memory_object *object, struct box box)
{
    return (struct record_region){object->id,
                                  {box.origin[0], box.origin[1], box.origin[2]},
                                  {box.extent[0], box.extent[1], box.extent[2]},
                                  box.row_pitch,
                                  box.slice_pitch};
}

struct window *memory_add_window(const struct memory_object *object, struct box box, struct host_memory host)
{
    struct window *window = RECORDER_NEW(struct window, 1);
    if (!window)
        return NULL;
    struct span span = object->span;
    if (!object->image.type)
        span = (struct span){span.start + box_span(&box).start, span.start + box_span(&box).end};
    *window = (struct window){object->root->windows, memory_region(object, box), span, host, .open = false};
    return object->root->windows = window;
}

struct creation {
    cl_mem handle, parent;
    cl_mem_flags flags;
    size_t offset, size;
    struct image_layout image;
    struct host_memory data;
};

static void record_initial_data(const struct memory_object *object, const struct creation *creation)
{
    struct box box = object->image.type ? image_box(&object->image) : linear_box(0, creation->size);
    /* What the driver copies must stand still during the call, and may be gigabytes, so it needs no snapshot.
     */
    uint64_t blob = creation->flags & CL_MEM_USE_HOST_PTR || object->image.type
                        ? host_snapshot(&creation->data)
                        : journal_add_blob(&journal, (struct bytes){creation->data.base, creation->size});
    record_host_access(COMMAND_WRITE, memory_region(object, box), CROSSING_CREATION, blob, 0);
    struct window *window =
        creation->flags & CL_MEM_USE_HOST_PTR ? memory_add_window(object, box, creation->data) : NULL;
    if (window) {
        window->open = true;
        window->blob = blob;
    }
}

static void record_creation(const struct creation *creation)
{
    struct memory_object *found = memory_find(creation->parent);
    struct memory_object parent = found ? *found : (struct memory_object){0};
    const struct image_layout *image = &creation->image;
    if (creation->flags & ~standard_flags)
        recorder_refuse("a vendor's memory flags (%#llx), such as those that import a dma-buf",
                        (unsigned long long)(creation->flags & ~standard_flags));
    else if (creation->parent && (!found || parent.image.type))
        recorder_refuse("an image over another image, or over a foreign object");
    struct memory_object *object = registry_get(&objects, creation->handle, sizeof *object);
    struct root_object *root = found ? parent.root : RECORDER_NEW(struct root_object, 1);
    if (!object || !root)
        return;
    size_t start = parent.span.start + creation->offset;
    if (found)
        found->references++;
    *object = (struct memory_object){++object_count, 1, found, root, {start, start + creation->size}, *image};
    RECORD(RECORD_MEMORY, (struct record_memory){parent.id,
                                                 creation->offset,
                                                 creation->size,
                                                 creation->flags,
                                                 image->type,
                                                 image->channel_order,
                                                 image->channel_type,
                                                 {image->extent[0], image->extent[1], image->extent[2]},
                                                 image->row_pitch});
    if (creation->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) && creation->data.base &&
        !creation->parent)
        record_initial_data(object, creation);
}

static cl_mem created(struct creation creation)
{
    if (creation.handle && recorder_enter()) {
        record_creation(&creation);
        recorder_leave();
    }
    return creation.handle;
}

static cl_mem buffer_created(cl_mem buffer, cl_mem_flags flags, size_t size, const void *data)
{
    return created(
        (struct creation){.handle = buffer, .flags = flags, .size = size, .data = host_linear(data, size)});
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
    struct box box = image_box(&image);
    size_t size = box_size(&box, &image);
    if (description->buffer && type == CL_MEM_OBJECT_IMAGE2D) {
        image.row_pitch =
            description->image_row_pitch ? description->image_row_pitch : size / image.extent[1];
        size = image.row_pitch * image.extent[1];
    }
    struct host_memory host =
        host_image(data, &image, image.extent, description->image_row_pitch, description->image_slice_pitch);
    return created((struct creation){handle, description->buffer, flags, 0, size, image, host});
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
    return created((struct creation){
        .handle = buffer, .parent = parent, .flags = flags, .offset = region->origin, .size = region->size});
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
    struct memory_object *object = registry_find(&objects, handle);
    while (object && object->references++ == 0)
        object = object->parent;
    recorder_leave();
}

/* Their memory is the driver's, and goes with the object. True if there were any. */
static bool abandon_maps(const struct memory_object *object)
{
    bool found = false;
    for (struct window **link = &object->root->windows; *link;) {
        struct window *window = *link;
        if (window->map_flags && window->region.memory == object->id) {
            expect_no_more_of(window, NULL);
            window->open = false;
            *link = window->next;
            found = true;
        } else {
            link = &window->next;
        }
    }
    return found;
}

static bool lose_reference(cl_mem handle, bool *had_maps)
{
    if (!recorder_enter())
        return false;
    struct memory_object *object = memory_find(handle);
    bool was_counted = object != NULL;
    for (; object && object->references && --object->references == 0; object = object->parent)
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
