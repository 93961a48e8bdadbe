#include "replay/opencl/context.h"

#include <string.h>

enum { MAX_FORMATS = 512 };

const char channel_orders[] =
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL "
    "sRGB sRGBx sRGBA sBGRA ABGR";
const char channel_types[] = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 "
                             "UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 "
                             "UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2";

static const char *nth_word(const char *words, size_t index)
{
    for (; index > 0 && strchr(words, ' '); index--)
        words = strchr(words, ' ') + 1;
    return words;
}

thneed_status check_image_support(struct context *context, const struct image_layout *image,
                                  cl_mem_flags flags)
{
    const char *device = context->device.target.device;
    if (!device_number(context->device.id, CL_DEVICE_IMAGE_SUPPORT))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it needs images, which %s lacks", device);
    cl_image_format formats[MAX_FORMATS];
    cl_uint count = 0;
    flags &= CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    if (clGetSupportedImageFormats(context->handle, flags, (cl_mem_object_type)image->type, MAX_FORMATS,
                                   formats, &count) != CL_SUCCESS)
        return THNEED_OK;
    for (size_t i = 0; i < min_size(count, MAX_FORMATS); i++)
        if (formats[i].image_channel_order == image->channel_order &&
            formats[i].image_channel_data_type == image->channel_type)
            return THNEED_OK;
    const char *order = nth_word(channel_orders, image->channel_order - CL_R);
    const char *type = nth_word(channel_types, image->channel_type - CL_SNORM_INT8);
    return FAIL(THNEED_ERROR_UNSUPPORTED, "it needs the image format CL_%.*s, CL_%.*s, which %s lacks",
                (int)strcspn(order, " "), order, (int)strcspn(type, " "), type, device);
}

thneed_status check_extensions(struct context *context, const struct program *program)
{
    static const char keyword[] = "EXTENSION";
    EACH (unit, program->units) {
        const char *at =
            unit->kind == UNIT_SOURCE ? arena_copy(&context->arena, unit->code.data, unit->code.size) : NULL;
        while (at && (at = strstr(at, keyword))) {
            char name[96];
            int length = 0;
            at += strlen(keyword);
            if (sscanf(at, " %95[A-Za-z0-9_] : enable%n", name, &length) == 1 && length > 0 &&
                !device_has_extension(&context->arena, context->device.id, name))
                return FAIL_WITHIN(THNEED_ERROR_UNSUPPORTED,
                                   "it enables the extension %s, which the device lacks", name);
        }
    }
    return THNEED_OK;
}

thneed_status check_work_group(const struct context *context, cl_kernel kernel, const struct launch *launch)
{
    cl_device_id device = context->device.id;
    const char *name = context->device.target.device;
    size_t limit = SIZE_MAX, axis_limits[8] = {SIZE_MAX, SIZE_MAX, SIZE_MAX}, items = 1;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof axis_limits, axis_limits, NULL);
    for (size_t axis = 0; axis < launch->dimensions; axis++)
        items = multiply_sizes(items, launch->local[axis]);
    /* Some drivers run larger groups than they state for a kernel, so where it has run before only the
     * device's limit counts. */
    if (!context->model || device_find_target(&context->device, context->model) != NONE)
        limit = device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    if (items > limit)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "its work-group has %zu items, and the limit on %s is %zu",
                    items, name, limit);
    for (size_t axis = 0; axis < launch->dimensions; axis++)
        if (launch->local[axis] > axis_limits[axis])
            return FAIL(THNEED_ERROR_UNSUPPORTED,
                        "its work-group has %zu items in dimension %zu, and the limit on %s is %zu",
                        launch->local[axis], axis, name, axis_limits[axis]);
    cl_ulong local_bytes = 0;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes,
                             NULL);
    if (local_bytes > device_number(device, CL_DEVICE_LOCAL_MEM_SIZE))
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "its work-group needs %zu bytes of local memory, and %s has %zu", (size_t)local_bytes,
                    name, (size_t)device_number(device, CL_DEVICE_LOCAL_MEM_SIZE));
    return THNEED_OK;
}
