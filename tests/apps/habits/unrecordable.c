/* Features that a capture cannot follow. The mock layer supplies those that the driver lacks. */
#include "habit.h"

#include "mock_layer.h"

#define EXTENSION(type, name) (__extension__(type) find_extension(name))

static void *find_extension(const char *name)
{
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    need(function != NULL, name);
    return function;
}

static void need_svm(void)
{
    cl_device_svm_capabilities svm = 0;
    cl_int status = clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    need(status == CL_SUCCESS && (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER), "fine-grained SVM");
}

/* The input arrives through `shared`, with no call to announce it. */
static void run_from_pointer(void *shared, SetPointer set_pointer)
{
    Net net = new_net();
    cl_kernel layer = BIND(kernel("blend"), net.out, net.in, net.weights);
    CHECK(set_pointer(layer, 1, shared));
    while (next_frame()) {
        memcpy(shared, take(BLOCK), BLOCK);
        launch(layer);
        collect(net.out);
    }
}

static void shared_virtual_memory(void)
{
    need_svm();
    void *shared = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, BLOCK, 0);
    if (!shared)
        fail("clSVMAlloc failed");
    run_from_pointer(shared, clSetKernelArgSVMPointer);
    clSVMFree(context, shared);
}

static void unified_shared_memory(void)
{
    need_svm();
    void *shared = CREATE(EXTENSION(HostAllocate, "clHostMemAllocINTEL"), context, NULL, BLOCK, 0);
    run_from_pointer(shared, EXTENSION(SetPointer, "clSetKernelArgMemPointerINTEL"));
    CHECK(EXTENSION(HostFree, "clMemFreeINTEL")(context, shared));
}

static void pipe_between_kernels(void)
{
    Net net = new_net();
    cl_mem pipe = keep(CREATE(clCreatePipe, context, 0, sizeof(cl_uint), WORDS, NULL));
    while (next_frame()) {
        feed(net.in);
        scramble(pipe, net.in, 1);
        blend(net.out, pipe, net.weights);
        collect(net.out);
    }
}

/* Kernels reach the default device queue without any argument, so its creation is the only sign. */
static void device_side_enqueue(void)
{
    const cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES,
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
    cl_command_queue on_device = CREATE(clCreateCommandQueueWithProperties, context, device, properties);
    Net net = new_net();
    while (next_frame())
        run_frame(net);
    CHECK(clReleaseCommandQueue(on_device));
}

static void CL_CALLBACK invert_block(void *arguments)
{
    uint8_t *block = *(uint8_t **)arguments;
    for (size_t i = 0; i < BLOCK; i++)
        block[i] = (uint8_t)~block[i];
}

static void native_kernel(void)
{
    cl_device_exec_capabilities capabilities = 0;
    CHECK(
        clGetDeviceInfo(device, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof capabilities, &capabilities, NULL));
    need(capabilities & CL_EXEC_NATIVE_KERNEL, "native kernels");
    Net net = new_net();
    while (next_frame()) {
        cl_mem argument = net.out;
        const void *place = &argument;
        feed(net.in);
        infer(net);
        CHECK(clEnqueueNativeKernel(queue, invert_block, &argument, sizeof(cl_mem), 1, &net.out, &place,
                                    NO_EVENTS));
        collect(net.out);
    }
}

static void gl_buffer(void)
{
    Net net = new_net();
    net.weights = keep(CREATE(clCreateFromGLBuffer, context, CL_MEM_READ_ONLY, 1));
    while (next_frame()) {
        CHECK(clEnqueueAcquireGLObjects(queue, 1, &net.weights, NO_EVENTS));
        run_frame(net);
        CHECK(clEnqueueReleaseGLObjects(queue, 1, &net.weights, NO_EVENTS));
    }
}

static void run_with_import(cl_mem imported)
{
    Net net = new_net();
    net.weights = keep(imported);
    while (next_frame())
        run_frame(net);
}

/* The mock never looks at the descriptor. */
enum { DESCRIPTOR = 1000 };

static void dma_buf_by_properties(void)
{
    const cl_mem_properties properties[] = {DMA_BUF_HANDLE, DESCRIPTOR, 0};
    run_with_import(CREATE(clCreateBufferWithProperties, context, properties, 0, BLOCK, NULL));
}

static void dma_buf_by_arm_import(void)
{
    const cl_import_properties_arm properties[] = {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, 0};
    int descriptor = DESCRIPTOR;
    run_with_import(
        CREATE(EXTENSION(Import, "clImportMemoryARM"), context, 0, properties, &descriptor, BLOCK));
}

static void vendor_extension(void)
{
    Net net = new_net();
    Stamp stamp = EXTENSION(Stamp, "clEnqueueStampMOCK");
    while (next_frame()) {
        feed(net.in);
        CHECK(stamp(queue, net.in, 3, 0.5));
        infer(net);
        collect(net.out);
    }
}

const Habit unrecordable_habits[] = {
    HABIT(shared_virtual_memory), HABIT(unified_shared_memory),
    HABIT(pipe_between_kernels),  HABIT(device_side_enqueue),
    HABIT(native_kernel),         HABIT(gl_buffer),
    HABIT(dma_buf_by_properties), HABIT(dma_buf_by_arm_import),
    HABIT(vendor_extension),      END_OF_HABITS,
};
