/* Holds memory and launches to what the profile says. */
#include "profile.h"

#include <stdatomic.h>

#define EVENTS cl_uint waits, const cl_event *wait_list, cl_event *event

enum { LEAST_GROUP_LIMIT = 256 };

static cl_icd_dispatch next;
/* As on a GPU, a fault costs the whole context, so it does not matter which queue is waited for. */
static _Atomic cl_int late_error;

static void *refuse(cl_int code, cl_int *status)
{
    if (status)
        *status = code;
    return NULL;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    return size > profile->largest_allocation ? refuse(CL_INVALID_BUFFER_SIZE, status)
                                              : next.clCreateBuffer(context, flags, size, host, status);
}

static cl_mem create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *region, cl_int *status)
{
    return region && ((const cl_buffer_region *)region)->origin % profile->sub_buffer_alignment
               ? refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, status)
               : next.clCreateSubBuffer(buffer, flags, type, region, status);
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *status)
{
    cl_mem image = next.clCreateImage(context, flags, format, shape, host, status);
    if (!image)
        return NULL;
    size_t pixel = 1;
    next.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL);
    bool is_flat = shape->image_type == CL_MEM_OBJECT_IMAGE2D;
    size_t widest =
        shape->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? profile->buffer_image_width : profile->image_side;
    size_t pitch = shape->image_row_pitch ? shape->image_row_pitch : shape->image_width * pixel;
    cl_int code =
        shape->image_width > widest || (is_flat && shape->image_height > profile->image_side)
            ? CL_INVALID_IMAGE_SIZE
        : is_flat && shape->buffer && shape->image_height > 1 && pitch % (profile->pitch_alignment * pixel)
            ? CL_INVALID_IMAGE_FORMAT_DESCRIPTOR
            : CL_SUCCESS;
    if (code == CL_SUCCESS)
        return image;
    next.clReleaseMemObject(image);
    return refuse(code, status);
}

/* Its name stands for the registers that a kernel needs. */
static size_t group_limit(cl_kernel kernel)
{
    char name[4097] = "";
    size_t sum = 0, required[3] = {0};
    next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    next.clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required,
                                  NULL);
    for (const char *letter = name; *letter; letter++)
        sum += (unsigned char)*letter;
    size_t limit = profile->group_size >> (required[0] ? 0 : sum % 3);
    return limit < LEAST_GROUP_LIMIT ? LEAST_GROUP_LIMIT : limit;
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                             size_t room, void *value, size_t *size_out)
{
    return name == CL_KERNEL_WORK_GROUP_SIZE
               ? answer(&(size_t){group_limit(kernel)}, sizeof(size_t), room, value, size_out)
               : next.clGetKernelWorkGroupInfo(kernel, device, name, room, value, size_out);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, EVENTS)
{
    size_t items = 1;
    for (cl_uint axis = 0; local && axis < dimensions && axis < 3; axis++)
        items *= local[axis];
    if (local && dimensions == 3 && !profile->shares_host_memory && local[2] > 64)
        return CL_INVALID_WORK_ITEM_SIZE;
    cl_ulong local_memory = 0;
    next.clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_memory, &local_memory,
                                  NULL);
    bool is_too_large = items > LEAST_GROUP_LIMIT && items > group_limit(kernel);
    if (!is_too_large && local_memory <= profile->local_memory)
        return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list,
                                           event);
    if (items > profile->group_size || !profile->fails_late)
        return is_too_large ? CL_INVALID_WORK_GROUP_SIZE : CL_OUT_OF_RESOURCES;
    late_error = CL_OUT_OF_RESOURCES;
    return next.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
}

static cl_int after_waiting(cl_int status)
{
    return status != CL_SUCCESS ? status : atomic_exchange(&late_error, CL_SUCCESS);
}

static cl_int finish(cl_command_queue queue)
{
    return after_waiting(next.clFinish(queue));
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return after_waiting(next.clWaitForEvents(count, events));
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                          void *host, EVENTS)
{
    cl_int status =
        next.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, host, waits, wait_list, event);
    return blocks ? after_waiting(status) : status;
}

void install_limits(cl_icd_dispatch *table)
{
    next = *table;
    table->clCreateBuffer = create_buffer;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clCreateImage = create_image;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clEnqueueNDRangeKernel = launch;
    table->clFinish = finish;
    table->clWaitForEvents = wait_for_events;
    table->clEnqueueReadBuffer = read_buffer;
}
