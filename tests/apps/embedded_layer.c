/* A loader layer that gives a CPU driver what phones' and Intel's have. It prints the hints that it gets. */
#include "embedded_layer.h"
#include "layer_entry.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch dispatch;

/* Hints */

static cl_int describe_device(cl_device_id device, cl_device_info query, size_t size, void *value,
                              size_t *size_out)
{
    char list[8192] = "cl_qcom_perf_hint cl_khr_priority_hints ";
    if (query != CL_DEVICE_EXTENSIONS) {
        cl_int answered = next->clGetDeviceInfo(device, query, size, value, size_out);
        if (query == CL_DEVICE_IMAGE_PITCH_ALIGNMENT && value && answered == CL_SUCCESS)
            *(cl_uint *)value *= sizeof(cl_float4); /* in bytes of the widest pixel */
        return answered;
    }
    cl_int status =
        next->clGetDeviceInfo(device, query, sizeof list - strlen(list), list + strlen(list), NULL);
    if (value)
        snprintf(value, size, "%s", list);
    if (size_out)
        *size_out = strlen(list) + 1;
    return status;
}

static cl_int set_hint(cl_context context, cl_uint hint)
{
    (void)context;
    fprintf(stderr, "embedded layer: performance %#x\n", hint);
    return CL_SUCCESS;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data,
                                 cl_int *status)
{
    for (const cl_context_properties *at = properties; at && at[0]; at += 2) {
        if (at[0] != PERFORMANCE_HINT)
            continue;
        if (getenv("EMBEDDED_DENIES_HINTS")) {
            *status = CL_INVALID_PROPERTY;
            return NULL;
        }
        set_hint(NULL, (cl_uint)at[1]);
    }
    return next->clCreateContext(NULL, count, devices, notify, data, status);
}

static cl_command_queue create_queue_with(cl_context context, cl_device_id device,
                                          const cl_queue_properties *properties, cl_int *status)
{
    if (!properties || properties[0] != CL_QUEUE_PRIORITY_KHR)
        return next->clCreateCommandQueueWithProperties(context, device, properties, status);
    fprintf(stderr, "embedded layer: priority %d\n", (int)properties[1]);
    return next->clCreateCommandQueueWithProperties(context, device, NULL, status);
}

static cl_int set_execution_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
    return name == BATCH_SIZE_HINT ? CL_SUCCESS : next->clSetKernelExecInfo(kernel, name, size, value);
}

/* Imports */

static cl_mem over_descriptor(cl_context context, int descriptor, size_t size, cl_int *status)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return next->clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, memory == MAP_FAILED ? NULL : memory,
                                status);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    if (flags & CL_MEM_EXT_HOST_PTR_QCOM)
        return over_descriptor(context, ((cl_mem_ion_host_ptr *)host)->ion_filedesc, size, status);
    return next->clCreateBuffer(context, flags, size, host, status);
}

static cl_mem create_buffer_with(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                 size_t size, void *host, cl_int *status)
{
    if (properties && (properties[0] == DMA_BUF_HANDLE || properties[0] == OPAQUE_HANDLE))
        return over_descriptor(context, (int)properties[1], size, status);
    return next->clCreateBufferWithProperties(context, properties, flags, size, host, status);
}

static cl_mem import_memory(cl_context context, cl_mem_flags flags,
                            const cl_import_properties_arm *properties, void *memory, size_t size,
                            cl_int *status)
{
    if (properties && properties[0] == CL_IMPORT_TYPE_ARM && properties[1] != CL_IMPORT_TYPE_HOST_ARM)
        return over_descriptor(context, *(int *)memory, size, status);
    return next->clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, size, memory, status);
}

static cl_int hand_over(cl_command_queue queue, cl_uint count, const cl_mem *objects, EVENTS)
{
    (void)count;
    (void)objects;
    return next->clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
}

/* Unified shared memory */

static void *allocate_on_host(cl_context context, const cl_ulong *properties, size_t size, cl_uint alignment,
                              cl_int *status)
{
    (void)properties;
    void *pointer =
        next->clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, size, alignment);
    *status = pointer ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
    return pointer;
}

static void *allocate_on_device(cl_context context, cl_device_id device, const cl_ulong *properties,
                                size_t size, cl_uint alignment, cl_int *status)
{
    (void)device;
    return allocate_on_host(context, properties, size, alignment, status);
}

static cl_int free_memory(cl_context context, void *pointer)
{
    next->clSVMFree(context, pointer);
    return CL_SUCCESS;
}

static cl_int set_pointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return next->clSetKernelArgSVMPointer(kernel, index, pointer);
}

static cl_int copy_memory(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
                          EVENTS)
{
    return next->clEnqueueSVMMemcpy(queue, blocking, to, from, size, waits, wait_list, event);
}

static cl_int fill_memory(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size,
                          size_t size, EVENTS)
{
    return next->clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, waits, wait_list, event);
}

/* Recordable queues, for launches in one dimension */

typedef struct {
    struct {
        cl_kernel kernel;
        size_t global, local;
    } launches[8];
    size_t count;
} Recording;

static cl_command_queue recording_queue;
static Recording *open_recording;

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    return next->clCreateCommandQueue(context, device, properties & ~(cl_ulong)RECORDABLE_QUEUE, status);
}

static void *new_recording(cl_command_queue queue, cl_int *status)
{
    recording_queue = queue;
    *status = CL_SUCCESS;
    return open_recording = calloc(1, sizeof *open_recording);
}

static cl_int end_recording(void *recording)
{
    recording_queue = NULL;
    return recording == open_recording ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int release_recording(void *handle)
{
    Recording *recording = handle;
    for (size_t i = 0; i < recording->count; i++)
        next->clReleaseKernel(recording->launches[i].kernel);
    free(recording);
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, EVENTS)
{
    if (queue != recording_queue)
        return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                            wait_list, event);
    cl_int status;
    open_recording->launches[open_recording->count].kernel = next->clCloneKernel(kernel, &status);
    open_recording->launches[open_recording->count].global = *global;
    open_recording->launches[open_recording->count++].local = *local;
    return status;
}

static cl_int enqueue_recording(cl_command_queue queue, void *handle, size_t argument_count,
                                const NewArgument *arguments, size_t offset_count, const void *offsets,
                                size_t global_count, const NewSize *globals, size_t local_count,
                                const NewSize *locals, EVENTS)
{
    Recording *recording = handle;
    cl_int status = offset_count || offsets || local_count || locals ? CL_INVALID_VALUE : CL_SUCCESS;
    for (size_t i = 0; i < argument_count; i++)
        status |= next->clSetKernelArg(recording->launches[arguments[i].launch].kernel, arguments[i].index,
                                       arguments[i].size, arguments[i].value);
    for (size_t i = 0; i < global_count; i++)
        recording->launches[globals[i].launch].global = *globals[i].size;
    for (size_t i = 0; i < recording->count; i++)
        status |= next->clEnqueueNDRangeKernel(queue, recording->launches[i].kernel, 1, NULL,
                                               &recording->launches[i].global, &recording->launches[i].local,
                                               waits, wait_list, NULL);
    return status | next->clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
}

static void *find_extension(cl_platform_id platform, const char *name)
{
#define OFFER(text, type, function)                                                                          \
    if (!strcmp(name, text))                                                                                 \
    return __extension__(void *)(type *){function}
    OFFER("clSetPerfHintQCOM", SetHint, set_hint);
    OFFER("clImportMemoryARM", Import, import_memory);
    OFFER("clEnqueueAcquireExternalMemObjectsKHR", HandOver, hand_over);
    OFFER("clEnqueueReleaseExternalMemObjectsKHR", HandOver, hand_over);
    OFFER("clHostMemAllocINTEL", HostAllocate, allocate_on_host);
    OFFER("clDeviceMemAllocINTEL", DeviceAllocate, allocate_on_device);
    OFFER("clMemFreeINTEL", FreeMemory, free_memory);
    OFFER("clSetKernelArgMemPointerINTEL", SetPointer, set_pointer);
    OFFER("clEnqueueMemcpyINTEL", CopyMemory, copy_memory);
    OFFER("clEnqueueMemFillINTEL", FillMemory, fill_memory);
    OFFER("clNewRecordingQCOM", NewRecording, new_recording);
    OFFER("clEndRecordingQCOM", OnRecording, end_recording);
    OFFER("clReleaseRecordingQCOM", OnRecording, release_recording);
    OFFER("clEnqueueRecordingQCOM", EnqueueRecording, enqueue_recording);
    return next->clGetExtensionFunctionAddressForPlatform(platform, name);
}

EXPORTED cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                            const cl_icd_dispatch **dispatch_out)
{
    next = target;
    *entries_out = copy_dispatch(&dispatch, target, entries);
    *dispatch_out = &dispatch;
    dispatch.clGetDeviceInfo = describe_device;
    dispatch.clCreateContext = create_context;
    dispatch.clCreateCommandQueue = create_queue;
    dispatch.clCreateCommandQueueWithProperties = create_queue_with;
    dispatch.clSetKernelExecInfo = set_execution_info;
    dispatch.clCreateBuffer = create_buffer;
    dispatch.clCreateBufferWithProperties = create_buffer_with;
    dispatch.clEnqueueNDRangeKernel = launch;
    dispatch.clGetExtensionFunctionAddressForPlatform = find_extension;
    return CL_SUCCESS;
}
