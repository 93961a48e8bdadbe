/* Kernel arguments of every kind. */
#include "habit.h"

/* Has no padding, so that all of its bytes are meant. */
typedef struct {
    cl_uint salt;
    cl_float gain;
    cl_ushort taps[6];
} Settings;

/* A kernel that works in place on `data`, with its other arguments still to set. */
static cl_kernel in_place(const char *name, cl_mem data)
{
    return BIND(kernel(name), data, data);
}

static void local_and_constant_memory(void)
{
    cl_mem in = buffer(BLOCK), out = buffer(BLOCK);
    cl_kernel layer = BIND(kernel("use_local"), out, in);
    set_bytes(layer, 2, GROUP * sizeof(cl_uint), NULL);
    /* The size of a handle, and no value: only the kernel's signature tells it from a NULL buffer. */
    set_bytes(layer, 3, sizeof(cl_mem), NULL);
    while (next_frame()) {
        feed(in);
        CHECK(clEnqueueNDRangeKernel(queue, layer, 1, NULL, SIZES(WORDS), SIZES(sizeof(cl_mem)), NO_EVENTS));
        collect(out);
    }
}

/* Both spellings of NULL, each after the argument held a buffer. */
static void null_pointers(void)
{
    cl_mem data = buffer(BLOCK), bias = weights(1);
    cl_kernel layer = kernel("use_optional");
    while (next_frame()) {
        feed(data);
        launch(BIND(layer, data, data, bias));
        launch(BIND(layer, data, data, NULL));
        launch(BIND(layer, data, data, bias));
        launch(set_bytes(layer, 2, sizeof(cl_mem), NULL));
        collect(data);
    }
}

static void struct_argument(void)
{
    const Settings settings = {.salt = 9, .gain = 0.1F, .taps = {1, 0, 300, 4, 65535, 6}};
    cl_mem data = buffer(BLOCK);
    run_frames(set_bytes(in_place("use_struct", data), 2, sizeof settings, &settings), data, data);
}

static void vector_arguments(void)
{
    const cl_uchar tiny = 200;
    const cl_short2 pair = {{-3, 7}};
    const cl_float3 point = {{1.5F, -0.0F, 1e-30F}};
    const cl_uint8 wide = {{1, 2, 3, 0, 0xffffffffU, 6, 7, 8}};
    cl_mem data = buffer(BLOCK);
    cl_kernel layer = in_place("use_vectors", data);
    set_bytes(layer, 2, sizeof tiny, &tiny);
    set_bytes(layer, 3, sizeof pair, &pair);
    set_bytes(layer, 4, sizeof point, &point);
    set_bytes(layer, 5, sizeof wide, &wide);
    run_frames(layer, data, data);
}

static void launch_with_longs(cl_mem data, cl_ulong start, cl_ulong end)
{
    launch(set_bytes(set_bytes(in_place("use_longs", data), 2, sizeof start, &start), 3, sizeof end, &end));
}

/* The kernel uses the difference of its scalars, so a live handle's value can be one of them. */
static void scalars_that_look_like_handles(void)
{
    cl_mem data = buffer(BLOCK);
    while (next_frame()) {
        feed(data);
        launch_with_longs(data, (uintptr_t)data, (uintptr_t)data + 5);
        launch_with_longs(data, 0, 0x00007f3a5c001230);
        launch_with_longs(data, 1, 0xfedcba9876543211);
        collect(data);
    }
}

/* The clone inherits two arguments, and later changes to the original must not reach it. */
static void cloned_kernel(void)
{
    need(!device_lists(CL_DEVICE_VERSION, "OpenCL 1.") && !device_lists(CL_DEVICE_VERSION, "OpenCL 2.0"),
         "clCloneKernel");
    cl_mem data = buffer(BLOCK);
    cl_kernel original = set_uint(in_place("scramble", data), 2, 1);
    cl_kernel clone = CREATE(clCloneKernel, original);
    set_uint(original, 2, 2);
    while (next_frame()) {
        feed(data);
        launch(original);
        launch(clone);
        collect(data);
    }
    CHECK(clReleaseKernel(clone));
}

static void changing_scalar(void)
{
    cl_mem data = buffer(BLOCK);
    while (next_frame()) {
        feed(data);
        scramble(data, data, take_uint());
        scramble(data, data, 1);
        collect(data);
    }
}

static void changing_scalar_alone(void)
{
    Net net = new_net();
    while (next_frame()) {
        scramble(net.out, net.weights, take_uint());
        collect(net.out);
    }
}

static void changing_struct_and_long(void)
{
    Net net = new_net();
    while (next_frame()) {
        cl_ulong timestamp;
        launch(set_bytes(BIND(kernel("use_struct"), net.out, net.weights), 2, sizeof(Settings),
                         take(sizeof(Settings))));
        feed(net.in);
        blend(net.out, net.out, net.in);
        memcpy(&timestamp, take(sizeof timestamp), sizeof timestamp);
        launch_with_longs(net.out, 0, timestamp);
        collect(net.out);
    }
}

/* So many handles come and go that the shim forgets the released ones. The others must survive that. */
static void crowds_of_short_lived_handles(void)
{
    enum { CROWD = 300 };
    cl_mem data = buffer(BLOCK), buffers[CROWD];
    cl_kernel lasting = CREATE(clCreateKernel, shared_program(), "scramble"), kernels[CROWD];
    CHECK(clRetainKernel(set_uint(BIND(lasting, data, data), 2, 7)));
    CHECK(clReleaseKernel(lasting));
    while (next_frame()) {
        feed(data);
        for (size_t i = 0; i < CROWD; i++) {
            buffers[i] = create_buffer(0, BLOCK, NULL);
            kernels[i] = BIND(CREATE(clCreateKernel, shared_program(), "scramble"), buffers[i], data);
        }
        launch(set_uint(kernels[0], 2, 1));
        launch(lasting);
        blend(data, data, buffers[0]);
        collect(data);
        for (size_t i = 0; i < CROWD; i++) {
            CHECK(clReleaseKernel(kernels[i]));
            release(buffers[i]);
        }
    }
    CHECK(clReleaseKernel(lasting));
}

const Habit argument_habits[] = {
    HABIT(local_and_constant_memory),
    HABIT(null_pointers),
    HABIT(struct_argument),
    HABIT(vector_arguments),
    HABIT(scalars_that_look_like_handles),
    HABIT(cloned_kernel),
    HABIT(crowds_of_short_lived_handles),
    HABIT_WITH(changing_scalar, {BLOCK, 4}, {BLOCK}),
    HABIT_WITH(changing_scalar_alone, {4}, {BLOCK}),
    HABIT_WITH(changing_struct_and_long, {sizeof(Settings), BLOCK, 8}, {BLOCK}),
    END_OF_HABITS,
};
