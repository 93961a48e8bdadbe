/* A loader layer that takes away what a CPU driver forgives and a discrete GPU does not. Fresh memory holds
 * poison, the device claims no memory in common with the host, and a queue starts nothing until it is
 * flushed. So transfers that do not block really are late, and a wait for an unflushed queue never ends. */
#include "profile.h"

#include "../apps/layer_entry.h"
#include "../faults/wrapper.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { POISON = 0xcd, MAX_HELD_QUEUES = 1024, LARGEST_PIXEL = 16 };

static const cl_icd_dispatch *next;
static cl_icd_dispatch dispatch;

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    cl_int status = next->clGetDeviceInfo(device, name, size, value, size_out);
    if (status == CL_SUCCESS && name == CL_DEVICE_HOST_UNIFIED_MEMORY && value)
        *(cl_bool *)value = CL_FALSE;
    return status;
}

/* NULL if the object is not fresh, or too large, which the driver will refuse. */
static void *make_poison(cl_mem_flags flags, const void *host, size_t size)
{
    bool is_fresh = !host && !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR));
    void *poison = is_fresh && size && size < (size_t)1 << 31 ? malloc(size) : NULL;
    return poison ? memset(poison, POISON, size) : NULL;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    void *poison = make_poison(flags, host, size);
    cl_mem buffer = next->clCreateBuffer(context, flags | (poison ? CL_MEM_COPY_HOST_PTR : 0), size,
                                         poison ? poison : host, status);
    free(poison);
    return buffer;
}

static size_t at_least_one(size_t size)
{
    return size ? size : 1;
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *status)
{
    size_t size = !shape || shape->buffer
                      ? 0
                      : LARGEST_PIXEL * shape->image_width * at_least_one(shape->image_height) *
                            at_least_one(shape->image_depth) * at_least_one(shape->image_array_size);
    void *poison = make_poison(flags, host, size);
    cl_mem image = next->clCreateImage(context, flags | (poison ? CL_MEM_COPY_HOST_PTR : 0), format, shape,
                                       poison ? poison : host, status);
    free(poison);
    return image;
}

/* A queue with unflushed commands waits for a user event. */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    cl_command_queue queue;
    cl_event gate;
} held[MAX_HELD_QUEUES];
static size_t held_count;

static size_t find_held(cl_command_queue queue)
{
    size_t place = 0;
    while (place < held_count && held[place].queue != queue)
        place++;
    return place;
}

static void hold(cl_command_queue queue)
{
    cl_context context;
    pthread_mutex_lock(&lock);
    if (find_held(queue) == held_count && held_count < MAX_HELD_QUEUES &&
        next->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL) ==
            CL_SUCCESS) {
        held[held_count].queue = queue;
        held[held_count].gate = next->clCreateUserEvent(context, NULL);
        next->clEnqueueBarrierWithWaitList(queue, 1, &held[held_count++].gate, NULL);
    }
    pthread_mutex_unlock(&lock);
}

static void let_go(cl_command_queue queue)
{
    pthread_mutex_lock(&lock);
    size_t place = find_held(queue);
    cl_event gate = place < held_count ? held[place].gate : NULL;
    if (gate)
        held[place] = held[--held_count];
    pthread_mutex_unlock(&lock);
    if (gate) {
        next->clSetUserEventStatus(gate, CL_COMPLETE);
        next->clReleaseEvent(gate);
    }
}

#define FLUSHES(name)                                                                                        \
    static cl_int strict_##name(cl_command_queue queue)                                                      \
    {                                                                                                        \
        let_go(queue);                                                                                       \
        return next->name(queue);                                                                            \
    }

FLUSHES(clFlush)
FLUSHES(clFinish)
FLUSHES(clReleaseCommandQueue)

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; events && i < count; i++) {
        cl_command_queue queue = NULL;
        next->clGetEventInfo(events[i], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
        let_go(queue);
    }
    return next->clWaitForEvents(count, events);
}

/* With the place of the argument that makes the call block, or 0. */
#define EACH_COMMAND(X)                                                                                      \
    X(clEnqueueReadBuffer, 2);                                                                               \
    X(clEnqueueWriteBuffer, 2);                                                                              \
    X(clEnqueueReadBufferRect, 2);                                                                           \
    X(clEnqueueWriteBufferRect, 2);                                                                          \
    X(clEnqueueReadImage, 2);                                                                                \
    X(clEnqueueWriteImage, 2);                                                                               \
    X(clEnqueueMapBuffer, 2);                                                                                \
    X(clEnqueueMapImage, 2);                                                                                 \
    X(clEnqueueSVMMap, 1);                                                                                   \
    X(clEnqueueSVMMemcpy, 1);                                                                                \
    X(clEnqueueUnmapMemObject, 0);                                                                           \
    X(clEnqueueCopyBuffer, 0);                                                                               \
    X(clEnqueueCopyBufferRect, 0);                                                                           \
    X(clEnqueueCopyImage, 0);                                                                                \
    X(clEnqueueCopyImageToBuffer, 0);                                                                        \
    X(clEnqueueCopyBufferToImage, 0);                                                                        \
    X(clEnqueueFillBuffer, 0);                                                                               \
    X(clEnqueueFillImage, 0);                                                                                \
    X(clEnqueueNDRangeKernel, 0);                                                                            \
    X(clEnqueueMarkerWithWaitList, 0);                                                                       \
    X(clEnqueueBarrierWithWaitList, 0)

#define DEFINE_COMMAND(name, blocking_place)                                                                 \
    static word strict_##name(PARAMETERS)                                                                    \
    {                                                                                                        \
        ((blocking_place) && (cl_bool)ARGUMENT(blocking_place) ? let_go : hold)(as_pointer(a));              \
        return ((word(*)(PARAMETERS))(void (*)(void))next->name)(ARGUMENTS);                                 \
    }

EACH_COMMAND(DEFINE_COMMAND);

/* A flat rectangle's origins should lie in slice 0. */
static bool is_flat_in_a_later_slice(const size_t *one, const size_t *other, const size_t *extent)
{
    return one && other && extent && extent[2] == 1 && (one[2] || other[2]);
}

#define EACH_RECTANGLE(X)                                                                                    \
    X(clEnqueueReadBufferRect);                                                                              \
    X(clEnqueueWriteBufferRect);                                                                             \
    X(clEnqueueCopyBufferRect)

/* All three take their origins and the extent fourth to sixth. */
#define DEFINE_RECTANGLE(name)                                                                               \
    static word checked_##name(PARAMETERS)                                                                   \
    {                                                                                                        \
        return is_flat_in_a_later_slice(as_pointer(d), as_pointer(e), as_pointer(f))                         \
                   ? CL_INVALID_VALUE                                                                        \
                   : strict_##name(ARGUMENTS);                                                               \
    }

EACH_RECTANGLE(DEFINE_RECTANGLE);

EXPORTED cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                            const cl_icd_dispatch **dispatch_out)
{
    next = target;
    *entries_out = copy_dispatch(&dispatch, target, entries);
    *dispatch_out = &dispatch;
    dispatch.clGetDeviceInfo = get_device_info;
    dispatch.clCreateBuffer = create_buffer;
    dispatch.clCreateImage = create_image;
    dispatch.clFlush = strict_clFlush;
    dispatch.clFinish = strict_clFinish;
    dispatch.clReleaseCommandQueue = strict_clReleaseCommandQueue;
    dispatch.clWaitForEvents = wait_for_events;
#define INSTALL(name, function) dispatch.name = (__typeof__(dispatch.name))(void (*)(void))(function)
#define INSTALL_COMMAND(name, blocking_place) INSTALL(name, strict_##name)
#define INSTALL_RECTANGLE(name) INSTALL(name, checked_##name)
    EACH_COMMAND(INSTALL_COMMAND);
    EACH_RECTANGLE(INSTALL_RECTANGLE);
    install_profile(&dispatch);
    return CL_SUCCESS;
}
