/* Commands on one queue: copies, fills, launch geometries, and calls that fail or change nothing. */
#include "habit.h"

static void run_with(void (*commands)(Net))
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        infer(net);
        commands(net);
        collect(net.out);
    }
}

static void copy_pieces(Net net)
{
    copy_range(net.out, 3, net.in, 500, 101);
    copy_range(net.out, 700, net.out, 0, 200);
    copy_range(net.out, 300, net.weights, 17, 64);
}

static void copy_boxes(Net net)
{
    CHECK(clEnqueueCopyBufferRect(queue, net.in, net.out, SIZES(4, 1, 1), SIZES(9, 2, 0), SIZES(20, 3, 2), 32,
                                  256, 64, 512, NO_EVENTS));
}

static void fill_with_every_pattern_size(Net net)
{
    for (uint32_t i = 0; i < 8; i++) {
        size_t pattern_size = (size_t)1 << i;
        fill_range(net.out, 2 * pattern_size, 2 * pattern_size, pattern_size, i);
    }
}

static void launch_upper_half(Net net)
{
    cl_kernel layer = set_uint(BIND(kernel("scramble"), net.out, net.in), 2, 1);
    CHECK(
        clEnqueueNDRangeKernel(queue, layer, 1, SIZES(WORDS / 2), SIZES(WORDS / 2), SIZES(GROUP), NO_EVENTS));
}

static void launch_without_local_size(Net net)
{
    cl_kernel layer = BIND(kernel("blend"), net.out, net.out, net.in);
    CHECK(clEnqueueNDRangeKernel(queue, layer, 1, NULL, SIZES(WORDS - 6), NULL, NO_EVENTS));
}

static void launch_in_three_dimensions(Net net)
{
    cl_kernel layer = BIND(kernel("use_geometry"), net.out, net.out);
    CHECK(clEnqueueNDRangeKernel(queue, layer, 3, SIZES(5, 0, 9), SIZES(8, 8, 4), SIZES(4, 2, 1), NO_EVENTS));
}

static void launch_task(Net net)
{
    CHECK(clEnqueueTask(queue, BIND(kernel("total"), net.out, net.in), NO_EVENTS));
}

static void migrate(Net net)
{
    CHECK(clEnqueueMigrateMemObjects(queue, 1, &net.weights, 0, NO_EVENTS));
    CHECK(clEnqueueMigrateMemObjects(queue, 1, &net.out, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
}

static void print_error(cl_int status)
{
    if (status == CL_SUCCESS)
        fail("a call that should fail succeeded");
    printf("%d\n", status);
}

/* None of these may reach the model, and the app must see the same codes with and without the capture. */
static void make_mistakes(Net net)
{
    uint8_t block[BLOCK] = {0};
    cl_int status = CL_SUCCESS;
    print_error(clEnqueueWriteBuffer(queue, net.out, CL_TRUE, HALF, BLOCK, block, NO_EVENTS));
    print_error(clEnqueueWriteBuffer(queue, net.out, CL_TRUE, 0, BLOCK, NULL, NO_EVENTS));
    print_error(clEnqueueReadBuffer(queue, net.out, CL_TRUE, 0, 64 * MEGABYTE, block, NO_EVENTS));
    print_error(clEnqueueCopyBuffer(queue, net.out, net.out, 0, 4, HALF, NO_EVENTS));
    print_error(clEnqueueNDRangeKernel(queue, kernel("blend"), 4, NULL, SIZES(1, 1, 1, 1), NULL, NO_EVENTS));
    print_error(clSetKernelArg(kernel("blend"), 9, sizeof(cl_mem), &net.in));
    print_error(clSetKernelArg(kernel("blend"), 0, 3, block));
    print_error(clWaitForEvents(0, NULL));
    (void)clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BLOCK, NULL, &status);
    print_error(status);
    (void)clCreateKernel(shared_program(), "no_such_kernel", &status);
    print_error(status);
}

static void buffer_copies(void)
{
    run_with(copy_pieces);
}

static void rect_copies(void)
{
    run_with(copy_boxes);
}

static void buffer_fills(void)
{
    run_with(fill_with_every_pattern_size);
}

static void global_offset(void)
{
    run_with(launch_upper_half);
}

static void null_local_size(void)
{
    run_with(launch_without_local_size);
}

static void three_dimensions(void)
{
    run_with(launch_in_three_dimensions);
}

static void task(void)
{
    run_with(launch_task);
}

static void migrations(void)
{
    run_with(migrate);
}

static void failing_calls(void)
{
    run_with(make_mistakes);
}

/* Frameworks look up every extension at start-up. Only calling one makes an app unrecordable. */
static void extensions_looked_up_but_unused(void)
{
    static const char *const names[] = {"clCreateCommandBufferKHR", "clSharedMemAllocINTEL",
                                        "clImportMemoryARM", "clSetContentSizeBufferPoCL",
                                        "clNoSuchFunction"};
    for (size_t i = 0; i < COUNT(names); i++)
        printf("%s: %d\n", names[i], clGetExtensionFunctionAddressForPlatform(platform, names[i]) != NULL);
    Net net = new_net();
    while (next_frame())
        run_frame(net);
}

const Habit command_habits[] = {
    HABIT(buffer_copies),
    HABIT(rect_copies),
    HABIT(buffer_fills),
    HABIT(global_offset),
    HABIT(null_local_size),
    HABIT(three_dimensions),
    HABIT(task),
    HABIT(migrations),
    HABIT(failing_calls),
    HABIT(extensions_looked_up_but_unused),
    END_OF_HABITS,
};
