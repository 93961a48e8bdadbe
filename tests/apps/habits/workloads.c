/* The outlines of small real programs. */
#include "habit.h"

static void clear(cl_mem memory, size_t size)
{
    CHECK(clEnqueueFillBuffer(queue, memory, "", 1, 0, size, NO_EVENTS));
}

/* An odd number of sweeps, so the two buffers end each frame swapped, and the next starts from the result. */
static void run_solver(bool reads_residuals)
{
    cl_mem source = buffer(BLOCK), guess = weights(1), better = buffer(BLOCK), residual = buffer(4);
    while (next_frame()) {
        feed(source);
        for (int sweep = 0; sweep < 3; sweep++) {
            blend(better, guess, source);
            swap(&guess, &better);
            if (!reads_residuals)
                continue;
            launch_items(BIND(kernel("total"), residual, guess), 1);
            read_range(residual, CL_TRUE, 0, 4, emit(4));
        }
        collect(guess);
    }
}

static void solver(void)
{
    run_solver(false);
}

static void solver_with_residuals(void)
{
    run_solver(true);
}

/* The bins are cleared before the loop and after each read, so the cycle could be cut in two places. */
static void histogram(void)
{
    cl_mem in = buffer(BLOCK), bins = buffer(BLOCK);
    clear(bins, BLOCK);
    while (next_frame()) {
        feed(in);
        launch(BIND(kernel("count_values"), bins, in));
        collect(bins);
        clear(bins, BLOCK);
    }
}

/* The set-up ends with the command that ends each frame, but on other buffers. */
static void set_up_like_the_end_of_a_frame(void)
{
    Net net = new_net();
    cl_mem state = weights(2);
    scramble(net.weights, net.weights, 2);
    while (next_frame()) {
        feed(net.in);
        blend(net.in, net.in, state);
        infer(net);
        collect(net.out);
        scramble(state, net.out, 1);
    }
}

/* Likewise with the command that begins it. */
static void set_up_like_the_start_of_a_frame(void)
{
    Net net = new_net();
    scramble(net.weights, net.weights, 1);
    while (next_frame()) {
        feed(net.in);
        scramble(net.in, net.in, 2);
        infer(net);
        collect(net.out);
    }
}

static void particles(void)
{
    cl_mem places = weights(1), speeds = weights(2), forces = buffer(BLOCK);
    while (next_frame()) {
        scramble(forces, places, take_uint());
        blend(speeds, speeds, forces);
        blend(places, places, speeds);
        collect(places);
    }
}

/* The first frame reads its state from a buffer of its own, and later ones update theirs in place. */
static void state_starts_in_a_constant(void)
{
    cl_mem in = buffer(BLOCK), start = weights(1), state = buffer(BLOCK);
    while (next_frame()) {
        feed(in);
        blend(state, frame ? state : start, in);
        collect(state);
    }
}

static void state_of_indexes(void)
{
    cl_mem in = buffer(BLOCK), out = buffer(BLOCK), places = buffer(BLOCK);
    clear(places, BLOCK);
    run_frames(BIND(kernel("walk"), out, in, places, noise_buffer(0, 4 * BLOCK, 1)), out, in);
}

/* One head is read as soon as it is done, into memory that is only looked at when the frame ends. */
static void detector(void)
{
    Net net = new_net();
    cl_mem boxes = buffer(BLOCK), scores = buffer(BLOCK), count = buffer(4);
    while (next_frame()) {
        feed_non_blocking(net.in);
        infer(net);
        scramble(boxes, net.out, 1);
        read_range(boxes, CL_FALSE, 0, BLOCK, emit(BLOCK));
        scramble(scores, net.out, 2);
        launch_items(BIND(kernel("total"), count, scores), 1);
        read_range(count, CL_FALSE, 0, 4, emit(4));
        read_range(scores, CL_TRUE, 0, HALF, emit(HALF));
    }
}

const Habit workload_habits[] = {
    HABIT(solver),
    HABIT_WITH(solver_with_residuals, {BLOCK}, {4, 4, 4, BLOCK}),
    HABIT(histogram),
    HABIT(set_up_like_the_end_of_a_frame),
    HABIT(set_up_like_the_start_of_a_frame),
    HABIT_WITH(particles, {4}, {BLOCK}),
    HABIT(state_starts_in_a_constant),
    HABIT(state_of_indexes),
    HABIT_WITH(detector, {BLOCK}, {BLOCK, 4, HALF}),
    END_OF_HABITS,
};
