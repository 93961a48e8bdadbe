/* Features that a capture cannot follow. The mock layer supplies those that the driver lacks. */
#include "habit.h"

#include "mock_layer.h"

#include <sys/mman.h>
#include <unistd.h>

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

/* With this flag the host pointer is that of a small descriptor, here with nothing behind it. */
static void memory_by_vendor_flag(void)
{
    size_t page = (size_t)getpagesize();
    uint8_t *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE))
        fail("cannot map a page");
    Net net = new_net();
    net.weights = keep(create_buffer(CL_MEM_USE_HOST_PTR | CL_MEM_EXT_HOST_PTR_QCOM, BLOCK,
                                     pages + page - sizeof(cl_mem_ion_host_ptr)));
    while (next_frame())
        run_frame(net);
}

static void sampler_with_mipmaps(void)
{
    const cl_sampler_properties properties[] = {CL_SAMPLER_MIP_FILTER_MODE_KHR, CL_FILTER_LINEAR, 0};
    CHECK(clReleaseSampler(CREATE(clCreateSamplerWithProperties, context, properties)));
    for (Net net = new_net(); next_frame();)
        run_frame(net);
}

/* Had the launch run, it would have changed only what a rare frame reads. */
static void fail_a_launch(bool is_seen_in_a_map)
{
    Net net = new_net();
    cl_event doomed;
    CHECK(clEnqueueNDRangeKernel(queue, BIND(kernel("blend"), net.weights, net.weights, net.weights), 1, NULL,
                                 SIZES(DOOMED_ITEMS), NULL, 0, NULL, &doomed));
    if (is_seen_in_a_map ? clEnqueueMapBuffer(queue, net.out, CL_TRUE, CL_MAP_READ, 0, BLOCK, 1, &doomed,
                                              NULL, NULL) != NULL
                         : clWaitForEvents(1, &doomed) == CL_SUCCESS)
        fail("the launch has run");
    CHECK(clReleaseEvent(doomed));
    run_frames(BIND(kernel("read_rarely"), net.out, net.in, net.weights), net.out, net.in);
}

static void launch_that_fails_on_the_device(void)
{
    fail_a_launch(false);
}

static void map_behind_a_launch_that_fails(void)
{
    fail_a_launch(true);
}

/* The second result takes the place of the first one's padding. */
static void reads_that_partly_overlap(void)
{
    Net net = new_net();
    cl_mem other = buffer(BLOCK);
    while (next_frame()) {
        uint8_t *results = emit(BLOCK);
        feed(net.in);
        infer(net);
        scramble(other, net.in, 1);
        cl_event gate = close_gate(queue);
        read_range(net.out, CL_FALSE, 0, BLOCK, results);
        read_range(other, CL_FALSE, 0, HALF, results + HALF);
        open_gate(gate);
        finish();
    }
}

static void read_into_a_map_that_ends(void)
{
    Net net = new_net();
    cl_mem relay = buffer(BLOCK);
    while (next_frame()) {
        feed(net.in);
        infer(net);
        void *mapped = map_block(relay, CL_MAP_WRITE, 0);
        cl_event gate = close_gate(queue);
        read_range(net.out, CL_FALSE, 0, BLOCK, mapped);
        unmap(relay, mapped);
        open_gate(gate);
        scramble(net.out, relay, 1);
        collect(net.out);
    }
}

const Habit unrecordable_habits[] = {
    HABIT(memory_by_vendor_flag),
    HABIT(sampler_with_mipmaps),
    HABIT(launch_that_fails_on_the_device),
    HABIT(map_behind_a_launch_that_fails),
    HABIT(reads_that_partly_overlap),
    HABIT(read_into_a_map_that_ends),
    HABIT(shared_virtual_memory),
    HABIT(unified_shared_memory),
    HABIT(pipe_between_kernels),
    HABIT(device_side_enqueue),
    HABIT(native_kernel),
    HABIT(gl_buffer),
    HABIT(dma_buf_by_properties),
    HABIT(dma_buf_by_arm_import),
    HABIT(vendor_extension),
    END_OF_HABITS,
};
