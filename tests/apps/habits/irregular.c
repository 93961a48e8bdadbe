/* Apps whose frames differ from each other, from run to run, or in the device that they use. */
#include "habit.h"

static void growing_launch_count(void)
{
    cl_mem data = buffer(BLOCK);
    while (next_frame()) {
        feed(data);
        for (size_t i = 0; i <= frame; i++)
            scramble(data, data, 1);
        collect(data);
    }
}

static void growing_launch_size(void)
{
    cl_mem data = buffer(BLOCK), history = buffer(frame_count * BLOCK);
    while (next_frame()) {
        feed(data);
        launch_items(BIND(kernel("spread"), history, data), (frame + 1) * WORDS);
        collect(history);
    }
}

static void branch_on_read_back(void)
{
    Net net = new_net();
    while (next_frame()) {
        cl_uint alarm;
        feed(net.in);
        launch(BIND(kernel("read_rarely"), net.out, net.in, net.in));
        read_range(net.out, CL_TRUE, 0, sizeof alarm, &alarm);
        if (is_rare(&alarm))
            blend(net.out, net.out, net.weights);
        scramble(net.out, net.out, 1);
        collect(net.out);
    }
}

static void run_with_branch(void (*branch)(Net))
{
    Net net = new_net();
    while (next_frame()) {
        const void *block = take(BLOCK);
        upload(net.in, block);
        if (is_rare(block))
            branch(net);
        infer(net);
        collect(net.out);
    }
}

static void correct_input(Net net)
{
    scramble(net.in, net.in, 1);
}

static void reload_weights(Net net)
{
    uint8_t block[BLOCK];
    fill_noise(block, BLOCK, 2);
    upload(net.weights, block);
}

static void branch_on_input(void)
{
    run_with_branch(correct_input);
}

static void branch_that_reloads_weights(void)
{
    run_with_branch(reload_weights);
}

/* The commands are the same in every frame; only the bound weights tell. */
static void branch_that_picks_weights(void)
{
    Net net = new_net();
    cl_mem other = weights(2);
    while (next_frame()) {
        const void *block = take(BLOCK);
        upload(net.in, block);
        blend(net.out, net.in, is_rare(block) ? other : net.weights);
        collect(net.out);
    }
}

/* Unlike a race, this never gives the same result by luck. */
static void non_deterministic_kernel(void)
{
    Net net = new_net();
    cl_program program = build(program_from("kernel void leak_time(global uint *out, global const uint *in) {"
                                            "uint i = get_global_id(0); out[i] = in[i] * 3 + (i ? 0 : "
                                            "(uint)__builtin_readcyclecounter()); }"),
                               NULL);
    cl_kernel layer = CREATE(clCreateKernel, program, "leak_time");
    run_frames(BIND(layer, net.out, net.in), net.out, net.in);
    CHECK(clReleaseKernel(layer));
    CHECK(clReleaseProgram(program));
}

static cl_command_queue open_second_device(void)
{
    cl_device_id devices[2];
    size_t size = 0;
    close_device();
    open_device(2);
    CHECK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &size));
    need(size == sizeof devices, "a second device");
    return new_queue(devices[1], 0);
}

static void frame_on_two_devices(void)
{
    cl_command_queue second = open_second_device();
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        infer(net);
        finish();
        wait_and_release(launch_after(second, BIND(kernel("blend"), net.out, net.out, net.in), NULL));
        collect(net.out);
    }
}

static void frame_on_one_of_two_devices(void)
{
    queue = open_second_device();
    Net net = new_net();
    while (next_frame())
        run_frame(net);
}

static void options_for_each_device(void)
{
    cl_device_id second;
    CHECK(clGetCommandQueueInfo(open_second_device(), CL_QUEUE_DEVICE, sizeof(cl_device_id), &second, NULL));
    cl_program program = program_from("kernel void apply(global uint *data) { uint i = get_global_id(0);"
                                      "data[i] = data[i] == 0xffffffff ? RARE : data[i] * 3; }");
    CHECK(clBuildProgram(program, 1, &second, "-DRARE=5", NULL, NULL));
    CHECK(clBuildProgram(program, 1, &device, "-DRARE=7", NULL, NULL));
    cl_kernel apply = CREATE(clCreateKernel, program, "apply");
    cl_mem data = buffer(BLOCK);
    run_frames(BIND(apply, data), data, data);
    CHECK(clReleaseKernel(apply));
    CHECK(clReleaseProgram(program));
}

/* Each ring costs the distiller some trials, and the commands of all the phases count against their number.
 */
static void more_state_than_trials(void)
{
    enum { RINGS = 128, SLOTS = 128 };
    static const uint8_t unused[BLOCK] = {1};
    Net net = new_net();
    cl_mem rings[RINGS];
    for (uint32_t i = 0; i < RINGS; i++)
        rings[i] = noise_buffer(0, BLOCK, i);
    while (next_frame()) {
        feed(net.in);
        for (size_t i = 0; i < RINGS; i++)
            copy_range(rings[i], frame % SLOTS * sizeof(cl_uint), net.in, i, sizeof(cl_uint));
        upload(net.out, unused);
        blend(net.out, rings[0], rings[RINGS - 1]);
        collect(net.out);
    }
}

const Habit irregular_habits[] = {
    HABIT(options_for_each_device),     HABIT(growing_launch_count),     HABIT(growing_launch_size),
    HABIT(branch_on_read_back),         HABIT(branch_on_input),          HABIT(branch_that_reloads_weights),
    HABIT(branch_that_picks_weights),   HABIT(non_deterministic_kernel), HABIT(frame_on_two_devices),
    HABIT(frame_on_one_of_two_devices), HABIT(more_state_than_trials),   END_OF_HABITS,
};
