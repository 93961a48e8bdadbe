/* Features that a capture cannot follow. The mock layer supplies those that the driver lacks. */
#include "habit.h"

#include "mock_layer.h"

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

static void vendor_extension(void)
{
    Net net = new_net();
    Stamp *stamp = EXTENSION(Stamp, "clEnqueueStampMOCK");
    while (next_frame()) {
        feed(net.in);
        CHECK(stamp(queue, net.in, 3, 0.5));
        infer(net);
        collect(net.out);
    }
}

static void memory_by_vendor_flag(void)
{
    Net net = new_net();
    net.weights = keep(create_buffer(FOREIGN_MEMORY, BLOCK, NULL));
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

    HABIT(pipe_between_kernels),
    HABIT(device_side_enqueue),
    HABIT(native_kernel),
    HABIT(gl_buffer),

    HABIT(vendor_extension),
    END_OF_HABITS,
};
