/* Offsets that walk through a ring, so that frames differ in where their commands point. */
#include "habit.h"

#define SLOTS ((size_t)3)

static cl_mem new_ring(size_t slots)
{
    return noise_buffer(0, slots * BLOCK, 1);
}

/* Every slot counts towards the output. */
static void mix_ring(cl_mem out, cl_mem in, cl_mem ring, size_t slots)
{
    launch(set_uint(BIND(kernel("look_up"), out, in, ring), 3, (cl_uint)(slots * WORDS)));
}

static void ring_of_uploads(void)
{
    Net net = new_net();
    cl_mem ring = new_ring(SLOTS);
    while (next_frame()) {
        write_range(ring, CL_TRUE, (frame + 1) % SLOTS * BLOCK, BLOCK, take(BLOCK));
        mix_ring(net.out, net.weights, ring, SLOTS);
        collect(net.out);
    }
}

static void run_ring(size_t slots, void (*store)(cl_mem ring, size_t offset, cl_mem in))
{
    Net net = new_net();
    cl_mem ring = new_ring(slots);
    while (next_frame()) {
        feed(net.in);
        store(ring, frame % slots * BLOCK, net.in);
        mix_ring(net.out, net.in, ring, slots);
        collect(net.out);
    }
}

static void store_by_copy(cl_mem ring, size_t offset, cl_mem in)
{
    copy_range(ring, offset, in, 0, BLOCK);
}

static void store_through_view(cl_mem ring, size_t offset, cl_mem in)
{
    cl_mem slot = create_view(ring, offset, BLOCK);
    scramble(slot, in, 1);
    release(slot);
}

static void store_by_global_offset(cl_mem ring, size_t offset, cl_mem in)
{
    CHECK(clEnqueueNDRangeKernel(queue, BIND(kernel("spread"), ring, in), 1, SIZES(offset / sizeof(cl_uint)),
                                 SIZES(WORDS), SIZES(GROUP), NO_EVENTS));
}

static void ring_of_copies(void)
{
    run_ring(SLOTS, store_by_copy);
}

static void ring_of_sub_buffers(void)
{
    run_ring(SLOTS, store_through_view);
}

static void ring_of_global_offsets(void)
{
    run_ring(SLOTS, store_by_global_offset);
}

/* The tests record little more than one lap of it. */
static void long_ring(void)
{
    run_ring(7, store_by_copy);
}

static void ring_of_reads(void)
{
    cl_mem in = buffer(BLOCK), ring = new_ring(SLOTS);
    while (next_frame()) {
        feed(in);
        store_by_global_offset(ring, frame % SLOTS * BLOCK, in);
        read_range(ring, CL_TRUE, (frame + 1) % SLOTS * BLOCK, BLOCK, emit(BLOCK));
    }
}

static void rings_of_two_lengths(void)
{
    Net net = new_net();
    cl_mem pair = new_ring(2), triple = new_ring(3);
    while (next_frame()) {
        write_range(pair, CL_TRUE, frame % 2 * BLOCK, BLOCK, take(BLOCK));
        mix_ring(net.in, net.weights, pair, 2);
        store_by_copy(triple, frame % 3 * BLOCK, net.in);
        mix_ring(net.out, net.in, triple, 3);
        collect(net.out);
    }
}

static void ring_and_ping_pong(void)
{
    Net net = new_net();
    cl_mem ring = new_ring(SLOTS);
    while (next_frame()) {
        write_range(ring, CL_TRUE, frame % SLOTS * BLOCK, BLOCK, take(BLOCK));
        mix_ring(net.out, net.weights, ring, SLOTS);
        collect(net.out);
        swap(&net.out, &net.weights);
    }
}

/* As a temporal median does it: the kernel's arguments stay, and the newest frame replaces the oldest. */
static void run_fixed_arguments(bool through_kernel)
{
    cl_mem in = buffer(BLOCK), out = buffer(BLOCK), slots[] = {weights(1), weights(2), weights(3)};
    while (next_frame()) {
        feed(through_kernel ? in : slots[frame % 3]);
        if (through_kernel)
            blend(slots[frame % 3], slots[frame % 3], in);
        launch(BIND(kernel("blend_three"), out, slots[0], slots[1], slots[2]));
        collect(out);
    }
}

static void uploads_take_turns_among_arguments(void)
{
    run_fixed_arguments(false);
}

static void launches_take_turns_among_arguments(void)
{
    run_fixed_arguments(true);
}

static void reads_take_turns_among_arguments(void)
{
    cl_mem in = buffer(BLOCK), pair[] = {weights(1), weights(2)};
    while (next_frame()) {
        feed(in);
        launch(BIND(kernel("exchange"), pair[0], pair[1], in));
        collect(pair[frame % 2]);
    }
}

const Habit ring_habits[] = {
    HABIT(uploads_take_turns_among_arguments),
    HABIT(launches_take_turns_among_arguments),
    HABIT(reads_take_turns_among_arguments),
    HABIT(ring_of_uploads),
    HABIT(ring_of_copies),
    HABIT(ring_of_sub_buffers),
    HABIT(ring_of_global_offsets),
    HABIT(long_ring),
    HABIT(ring_of_reads),
    HABIT(rings_of_two_lengths),
    HABIT(ring_and_ping_pong),
    END_OF_HABITS,
};
