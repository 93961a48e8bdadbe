/* Apps that do something new long after a model could be made of them. */
#include "habit.h"

enum { LATE = 120 };

static bool is_late(void)
{
    return frame >= LATE;
}

static void late_scalar(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        scramble(net.out, net.in, is_late() ? 3 : 2);
        collect(net.out);
    }
}

static void late_scalar_once(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        infer(net);
        scramble(net.out, net.out, frame == LATE ? 3 : 2);
        collect(net.out);
    }
}

static void late_scalar_with_ping_pong(void)
{
    Net net = new_net();
    cl_mem other = weights(2);
    while (next_frame()) {
        feed(net.in);
        blend(other, net.in, net.weights);
        scramble(net.out, other, is_late() ? 3 : 2);
        collect(net.out);
        swap(&other, &net.weights);
    }
}

static void late_scalar_with_new_objects(void)
{
    while (next_frame()) {
        cl_mem in = create_buffer(CL_MEM_COPY_HOST_PTR, BLOCK, take(BLOCK)),
               out = create_buffer(0, BLOCK, NULL);
        scramble(out, in, is_late() ? 3 : 2);
        collect_by_map(out);
        release(in);
        release(out);
    }
}

/* Each of these changes one thing between a frame's upload and its layer. */
static void run_with(void (*step)(Net *))
{
    Net net = new_net();
    while (next_frame()) {
        Net now = net;
        feed(net.in);
        step(&now);
        infer(now);
        collect(net.out);
    }
}

static void upload_noise(cl_mem memory, uint32_t seed)
{
    uint8_t block[BLOCK];
    fill_noise(block, BLOCK, seed);
    upload(memory, block);
}

#define LATE_STEP(name, ...)                                                                                 \
    static void name##_step(Net *net)                                                                        \
    {                                                                                                        \
        __VA_ARGS__;                                                                                         \
    }                                                                                                        \
    static void name(void)                                                                                   \
    {                                                                                                        \
        run_with(name##_step);                                                                               \
    }

LATE_STEP(late_weights, if (frame == LATE) upload_noise(net->weights, 2))
LATE_STEP(late_parameter, upload_noise(net->weights, 1 + is_late()))
LATE_STEP(late_launch, if (frame == LATE) scramble(net->in, net->in, 1))
LATE_STEP(late_omission, if (frame != LATE) scramble(net->in, net->in, 1))
LATE_STEP(late_size,
          launch_items(set_uint(BIND(kernel("scramble"), net->in, net->in), 2, 1), WORDS >> is_late()))
LATE_STEP(late_offset, copy_range(net->in, frame == LATE ? 4 : 0, net->weights, 0, 4))
LATE_STEP(late_binding, if (frame == LATE) net->weights = net->out)
LATE_STEP(late_read, if (frame == LATE) download(net->weights, (uint8_t[BLOCK]){0}))
LATE_STEP(late_clear_omitted, if (frame != LATE) upload_noise(net->weights, 2);
          blend(net->weights, net->weights, net->in))
LATE_STEP(
    late_user_event_that_cancels, if (frame == LATE) {
        cl_event gate = CREATE(clCreateUserEvent, context);
        CHECK(clSetUserEventStatus(gate, -1));
        CHECK(clReleaseEvent(gate));
    }(void)net)

static void late_kernel(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        if (is_late())
            scramble(net.out, net.in, 1);
        else
            infer(net);
        collect(net.out);
    }
}

static void patch_round_trip(Net net, size_t size)
{
    uint8_t block[BLOCK];
    scramble(net.out, net.in, 1);
    download(net.out, block);
    block[0] ^= frame == LATE;
    write_range(net.in, CL_TRUE, 0, size, block);
}

LATE_STEP(late_patch_of_a_round_trip, patch_round_trip(*net, BLOCK))
LATE_STEP(late_patch_of_half_a_round_trip, patch_round_trip(*net, HALF))

static void late_weights_in_a_host_pointer(void)
{
    static _Alignas(4096) uint8_t host[BLOCK];
    fill_noise(host, BLOCK, 1);
    Net net = {buffer(BLOCK), keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, host)), buffer(BLOCK)};
    while (next_frame()) {
        if (frame == LATE)
            fill_noise(host, BLOCK, 2);
        run_frame(net);
    }
}

/* As an importer evaluates constants one by one. With `keeps`, the weights are made of the results. */
static void load_slowly(bool keeps)
{
    enum { CONSTANTS = 100 };
    Net net = new_net();
    cl_mem constant = buffer(sizeof(cl_uint)), results[CONSTANTS];
    for (cl_uint i = 0; i < CONSTANTS; i++) {
        cl_uint value = i + 1;
        if (i == AWAITING_FRAME)
            await_model();
        results[i] = create_buffer(0, sizeof value, NULL);
        write_range(constant, CL_TRUE, 0, sizeof value, &value);
        launch_items(set_uint(BIND(kernel("scramble"), results[i], constant), 2, 1), 1);
        read_range(results[i], CL_TRUE, 0, sizeof value, &value);
        if (!keeps)
            release(results[i]);
    }
    for (size_t i = 0; keeps && i < CONSTANTS; i++)
        copy_range(net.weights, i * sizeof(cl_uint), keep(results[i]), 0, sizeof(cl_uint));
    while (next_frame())
        run_frame(net);
}

static void slow_loading(void)
{
    load_slowly(false);
}

static void slow_loading_of_weights(void)
{
    load_slowly(true);
}

const Habit late_change_habits[] = {
    HABIT(late_scalar),
    HABIT(late_scalar_once),
    HABIT(late_scalar_with_ping_pong),
    HABIT(late_scalar_with_new_objects),
    HABIT(late_weights),
    HABIT(late_parameter),
    HABIT(late_launch),
    HABIT(late_omission),
    HABIT(late_size),
    HABIT(late_offset),
    HABIT(late_binding),
    HABIT(late_read),
    HABIT(late_clear_omitted),
    HABIT(late_user_event_that_cancels),
    HABIT(late_kernel),
    HABIT(late_patch_of_a_round_trip),
    HABIT(late_patch_of_half_a_round_trip),
    HABIT(late_weights_in_a_host_pointer),
    HABIT(slow_loading),
    HABIT(slow_loading_of_weights),
    END_OF_HABITS,
};
