/* Bytes that one frame leaves on the device for a later one. */
#include "habit.h"

/* More frames than the tests record, and fewer than they compare. */
#define LONG_DELAY ((size_t)12)

static void accumulator(void)
{
    cl_mem in = buffer(BLOCK), sum = weights(1);
    run_frames(BIND(kernel("blend"), sum, sum, in), sum, in);
}

static void state_written_through_const(void)
{
    cl_mem in = buffer(BLOCK), sum = weights(1);
    run_frames(BIND(kernel("write_through_const"), sum, in), sum, in);
}

static void state_updated_after_the_read(void)
{
    Net net = new_net();
    while (next_frame()) {
        run_frame(net);
        blend(net.weights, net.weights, net.in);
    }
}

static void state_without_inputs(void)
{
    cl_mem state = weights(1);
    while (next_frame()) {
        scramble(state, state, 1);
        collect(state);
    }
}

static void ping_pong(void)
{
    cl_mem in = buffer(BLOCK), last = weights(1), next = buffer(BLOCK);
    while (next_frame()) {
        feed(in);
        blend(next, last, in);
        collect(next);
        swap(&last, &next);
    }
}

/* The app keeps its last three inputs by rotating the buffers that it uploads to. */
static void history_of_inputs(void)
{
    cl_mem history[] = {weights(1), weights(2), weights(3)}, out = buffer(BLOCK);
    while (next_frame()) {
        feed(history[frame % 3]);
        blend(out, history[frame % 3], history[(frame + 1) % 3]);
        blend(out, out, history[(frame + 2) % 3]);
        collect(out);
    }
}

/* A two-stage pipeline: the second stage works on what the first left in the frame before. */
static void double_buffered_kernels(void)
{
    cl_mem data = buffer(BLOCK), front = weights(1), back = weights(2);
    while (next_frame()) {
        feed(data);
        scramble(back, data, 1);
        scramble(data, front, 2);
        collect(data);
        swap(&front, &back);
    }
}

static void state_in_a_fresh_buffer(void)
{
    cl_mem in = buffer(BLOCK), state = weights(1);
    CHECK(clRetainMemObject(state));
    while (next_frame()) {
        cl_mem next = create_buffer(0, BLOCK, NULL);
        feed(in);
        blend(next, state, in);
        release(state);
        state = next;
        collect(state);
    }
    release(state);
}

/* The line starts as zeros, and no recorded output shows anything but those. */
static void delay_line_of_copies(void)
{
    cl_mem data = buffer(BLOCK), oldest = buffer(BLOCK), line = buffer(LONG_DELAY * BLOCK);
    CHECK(clEnqueueFillBuffer(queue, line, "", 1, 0, LONG_DELAY * BLOCK, NO_EVENTS));
    while (next_frame()) {
        feed(data);
        copy_range(oldest, 0, line, 0, BLOCK);
        for (size_t i = 1; i < LONG_DELAY; i++)
            copy_range(line, (i - 1) * BLOCK, line, i * BLOCK, BLOCK);
        copy_range(line, (LONG_DELAY - 1) * BLOCK, data, 0, BLOCK);
        blend(data, data, oldest);
        collect(data);
    }
}

static void delay_line_in_a_kernel(void)
{
    cl_mem in = buffer(BLOCK), out = buffer(BLOCK), line = noise_buffer(0, (LONG_DELAY + 1) * BLOCK, 1);
    run_frames(set_uint(BIND(kernel("delay"), out, in, line), 3, LONG_DELAY), out, in);
}

/* The threshold fires on a frame of all ones, which the tests never record. */
static void run_with_threshold(const char *name)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        launch(BIND(kernel(name), net.weights, net.in));
        infer(net);
        collect(net.out);
    }
}

/* Looks like weights while recording. */
static void state_written_rarely(void)
{
    run_with_threshold("write_rarely");
}

/* Looks like scratch while recording, and holds the last frame's bytes when the write is skipped. */
static void scratch_kept_rarely(void)
{
    run_with_threshold("write_mostly");
}

/* Look unused while recording. */
static void weights_read_rarely(void)
{
    Net net = new_net();
    run_frames(BIND(kernel("read_rarely"), net.out, net.in, net.weights), net.out, net.in);
}

/* The frame overwrites it last of all, and no recorded output depends on what it held. */
static void state_read_rarely(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        launch(BIND(kernel("read_rarely"), net.out, net.in, net.weights));
        scramble(net.weights, net.in, 1);
        collect(net.out);
    }
}

const Habit state_habits[] = {
    HABIT(accumulator),
    HABIT(state_written_through_const),
    HABIT(state_updated_after_the_read),
    HABIT_WITH(state_without_inputs, {0}, {BLOCK}),
    HABIT(ping_pong),
    HABIT(history_of_inputs),
    HABIT(double_buffered_kernels),
    HABIT(state_in_a_fresh_buffer),
    HABIT(delay_line_of_copies),
    HABIT(delay_line_in_a_kernel),
    HABIT(state_written_rarely),
    HABIT(scratch_kept_rarely),
    HABIT(weights_read_rarely),
    HABIT(state_read_rarely),
    END_OF_HABITS,
};
