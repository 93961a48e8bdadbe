/*
 * A loader layer that fakes, with plain buffers, the features that CPU drivers lack. It also counts the
 * launches that pass through it, to show that a user's own layer still works.
 */
#include "mock_layer.h"

#include "layer_entry.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch dispatch;
static atomic_uint launches;
static cl_event doomed;

static cl_int count_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                           const size_t *global, const size_t *local, cl_uint waits,
                           const cl_event *wait_list, cl_event *event)
{
    launches++;
    if (getenv("MOCK_EXITS")) /* as LLVM does on a fatal error */
        exit(EXIT_FAILURE);
    if (global && global[0] == DOOMED_ITEMS) {
        cl_int status = next->clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
        doomed = *event;
        return status;
    }
    return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list,
                                        event);
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    cl_int status = next->clWaitForEvents(count, events);
    if (status != CL_SUCCESS || events[0] != doomed)
        return status;
    doomed = NULL;
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint waits, const cl_event *wait_list, cl_event *event,
                        cl_int *status)
{
    if (!waits || wait_list[0] != doomed)
        return next->clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, waits, wait_list, event,
                                        status);
    cl_int outcome = wait_for_events(waits, wait_list);
    if (status)
        *status = outcome;
    return NULL;
}

__attribute__((destructor)) static void report_launches(void)
{
    if (launches)
        fprintf(stderr, "mock layer: %u launches\n", launches);
}

/* Stands for memory that something other than OpenCL has filled. */
static cl_mem foreign_buffer(cl_context context, cl_int *status)
{
    char contents[4096];
    memset(contents, 0x5a, sizeof contents);
    return next->clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof contents, contents, status);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    if (flags & FOREIGN_MEMORY)
        return foreign_buffer(context, status);
    return next->clCreateBuffer(context, flags, size, host, status);
}

static cl_sampler create_sampler(cl_context context, const cl_sampler_properties *properties, cl_int *status)
{
    if (properties && properties[0] == CL_SAMPLER_MIP_FILTER_MODE_KHR)
        return next->clCreateSampler(context, CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, status);
    return next->clCreateSamplerWithProperties(context, properties, status);
}

static cl_mem create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint packets,
                          const cl_pipe_properties *properties, cl_int *status)
{
    (void)properties;
    return next->clCreateBuffer(context, flags, (size_t)packet_size * packets, NULL, status);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     const cl_queue_properties *properties, cl_int *status)
{
    if (properties && properties[0] == CL_QUEUE_PROPERTIES && (properties[1] & CL_QUEUE_ON_DEVICE))
        properties = NULL;
    return next->clCreateCommandQueueWithProperties(context, device, properties, status);
}

static cl_mem create_from_gl(cl_context context, cl_mem_flags flags, cl_GLuint name, cl_int *status)
{
    (void)flags;
    (void)name;
    return foreign_buffer(context, status);
}

static cl_int hand_over_gl_objects(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                   cl_uint waits, const cl_event *wait_list, cl_event *event)
{
    (void)count;
    (void)objects;
    return next->clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
}

static cl_int stamp(cl_command_queue queue, cl_mem memory, size_t place, double value)
{
    return next->clEnqueueWriteBuffer(queue, memory, CL_TRUE, place * sizeof value, sizeof value, &value, 0,
                                      NULL, NULL);
}

static void *find_extension(cl_platform_id platform, const char *name)
{
    if (!strcmp(name, "clEnqueueStampMOCK"))
        return __extension__(void *)(Stamp *){stamp};
    return next->clGetExtensionFunctionAddressForPlatform(platform, name);
}

EXPORTED cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                            const cl_icd_dispatch **dispatch_out)
{
    next = target;
    *entries_out = copy_dispatch(&dispatch, target, entries);
    *dispatch_out = &dispatch;
    dispatch.clEnqueueNDRangeKernel = count_launch;
    dispatch.clWaitForEvents = wait_for_events;
    dispatch.clEnqueueMapBuffer = map_buffer;
    dispatch.clCreateBuffer = create_buffer;
    dispatch.clCreateSamplerWithProperties = create_sampler;
    dispatch.clCreatePipe = create_pipe;
    dispatch.clCreateCommandQueueWithProperties = create_queue;
    dispatch.clCreateFromGLBuffer = create_from_gl;
    dispatch.clEnqueueAcquireGLObjects = hand_over_gl_objects;
    dispatch.clEnqueueReleaseGLObjects = hand_over_gl_objects;

    dispatch.clGetExtensionFunctionAddressForPlatform = find_extension;
    return CL_SUCCESS;
}
