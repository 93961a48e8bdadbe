/* Apps with stores that every recorded frame makes, or none does, and that a rare frame does otherwise. */
#include "habit.h"

static const uint8_t zeros[BLOCK];

static void store_mostly(Net net)
{
    launch(BIND(kernel("write_mostly"), net.weights, net.in));
    scramble(net.out, net.weights, 1);
    collect(net.out);
}

static void cleared_for_a_conditional_store(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        upload(net.weights, zeros);
        store_mostly(net);
    }
}

static void input_under_a_conditional_store(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        feed(net.weights);
        store_mostly(net);
    }
}

static void held_by_a_conditional_store(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        store_mostly(net);
    }
}

/* The kernel always stores, but may store what it has just read there. */
static void held_by_a_selection(void)
{
    Net net = new_net();
    run_frames(BIND(kernel("read_rarely"), net.weights, net.in, net.weights), net.weights, net.in);
}

static void input_rarely_corrected_in_place(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        infer(net);
        launch(BIND(kernel("write_rarely"), net.in, net.weights));
        launch(BIND(kernel("write_rarely"), net.in, net.out));
        collect(net.out);
        collect(net.in);
    }
}

static void flags_in_a_host_pointer(void)
{
    static _Alignas(4096) uint8_t host[BLOCK];
    Net net = new_net();
    cl_mem flags = keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, host));
    while (next_frame()) {
        feed(net.in);
        infer(net);
        launch(BIND(kernel("write_rarely"), flags, net.in));
        collect(net.out);
        finish();
        memcpy(emit(BLOCK), host, BLOCK);
    }
}

const Habit conditional_habits[] = {
    HABIT(cleared_for_a_conditional_store),
    HABIT_WITH(input_under_a_conditional_store, {BLOCK, BLOCK}, {BLOCK}),
    HABIT(held_by_a_conditional_store),
    HABIT(held_by_a_selection),
    HABIT_WITH(input_rarely_corrected_in_place, {BLOCK}, {BLOCK, BLOCK}),
    HABIT_WITH(flags_in_a_host_pointer, {BLOCK}, {BLOCK, BLOCK}),
    END_OF_HABITS,
};
