/* How apps allocate, share and recycle buffers. */
#include "habit.h"

static void sub_buffers(void)
{
    cl_mem arena = noise_buffer(CL_MEM_READ_WRITE, 4 * BLOCK, 1);
    Net net = {.out = keep(create_view(arena, 0, BLOCK))};
    net.weights = keep(create_view(arena, BLOCK, BLOCK));
    net.in = keep(create_view(arena, 3 * BLOCK, BLOCK));
    while (next_frame())
        run_frame(net);
}

/* The second view sees half of what was written through the first, and half a block of weights. */
static void overlapping_sub_buffers(void)
{
    Net net = new_net();
    cl_mem arena = noise_buffer(CL_MEM_READ_WRITE, 2 * BLOCK, 2);
    cl_mem low = keep(create_view(arena, 0, BLOCK)), high = keep(create_view(arena, HALF, BLOCK));
    while (next_frame()) {
        feed(net.in);
        scramble(low, net.in, 1);
        blend(net.out, high, net.in);
        collect(net.out);
    }
}

static void sub_buffers_per_frame(void)
{
    cl_mem pair = buffer(2 * BLOCK), results = buffer(2 * BLOCK);
    while (next_frame()) {
        write_range(pair, CL_TRUE, 0, 2 * BLOCK, take(2 * BLOCK));
        cl_mem left = create_view(pair, 0, BLOCK), right = create_view(pair, BLOCK, BLOCK);
        cl_mem out = create_view(results, BLOCK, BLOCK);
        blend(out, left, right);
        read_range(results, CL_TRUE, BLOCK, BLOCK, emit(BLOCK));
        release(left);
        release(right);
        release(out);
    }
}

static void host_access_flags(void)
{
    cl_mem in = keep(create_buffer(CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, BLOCK, NULL));
    cl_mem out = keep(create_buffer(CL_MEM_WRITE_ONLY | CL_MEM_HOST_READ_ONLY, BLOCK, NULL));
    cl_mem bias = noise_buffer(CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, BLOCK, 1);
    cl_mem state = noise_buffer(CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS, BLOCK, 2);
    while (next_frame()) {
        feed(in);
        blend(state, state, in);
        blend(out, state, bias);
        collect(out);
    }
}

static void objects_per_frame(void)
{
    cl_mem bias = weights(1);
    while (next_frame()) {
        queue = CREATE(clCreateCommandQueueWithProperties, context, device, NULL);
        cl_kernel layer = CREATE(clCreateKernel, shared_program(), "blend");
        cl_mem in = create_buffer(0, BLOCK, NULL);
        cl_mem out = CREATE(clCreateBufferWithProperties, context, NULL, 0, BLOCK, NULL);
        feed(in);
        launch(BIND(layer, out, in, bias));
        /* The pending launch keeps these two alive. */
        release(in);
        CHECK(clReleaseKernel(layer));
        collect(out);
        release(out);
        CHECK(clReleaseCommandQueue(queue));
    }
}

/* Three buffers a frame from a pool of five: each buffer takes every role in turn. */
static void rotating_pool(void)
{
    cl_mem bias = weights(1), pool[5];
    for (size_t i = 0; i < COUNT(pool); i++)
        pool[i] = buffer(BLOCK);
    for (size_t next = 0; next_frame(); next += 3) {
        cl_mem in = pool[next % 5], hidden = pool[(next + 1) % 5], out = pool[(next + 2) % 5];
        feed(in);
        blend(hidden, in, bias);
        blend(out, hidden, in);
        collect(out);
    }
}

/* A pool hands out whichever buffer is large enough, so the sizes differ from frame to frame. */
static void pool_of_mixed_sizes(void)
{
    cl_mem bias = weights(1), pool[3];
    for (size_t i = 0; i < COUNT(pool); i++)
        pool[i] = buffer(BLOCK + i * HALF);
    while (next_frame())
        run_frame((Net){.in = pool[frame % 3], .weights = bias, .out = pool[(frame + 1) % 3]});
}

/* Each layer's weights are freed before the next layer's are made, so the driver reuses the address. */
static void reused_handles(void)
{
    cl_mem data = buffer(BLOCK);
    while (next_frame()) {
        feed(data);
        for (uint32_t layer = 0; layer < 4; layer++) {
            uint8_t bytes[BLOCK];
            fill_noise(bytes, BLOCK, layer);
            cl_mem bias = create_buffer(CL_MEM_COPY_HOST_PTR, BLOCK, bytes);
            blend(data, data, bias);
            finish();
            release(bias);
        }
        collect(data);
    }
}

/* A release that only undoes a retain must not end the object's life. */
static void retained_objects(void)
{
    Net net = new_net();
    while (next_frame()) {
        CHECK(clRetainMemObject(net.weights));
        CHECK(clRetainKernel(kernel("blend")));
        CHECK(clRetainCommandQueue(queue));
        release(net.weights);
        CHECK(clReleaseKernel(kernel("blend")));
        CHECK(clReleaseCommandQueue(queue));
        run_frame(net);
    }
}

/* One buffer holds the input in its first half and weights in its second. */
static void input_beside_weights(void)
{
    cl_mem both = weights(1), out = buffer(BLOCK);
    while (next_frame()) {
        write_range(both, CL_TRUE, 0, HALF, take(HALF));
        scramble(out, both, 1);
        collect(out);
    }
}

static void look_up_in(cl_mem out, cl_mem in, cl_mem table, size_t table_size)
{
    launch(set_uint(BIND(kernel("look_up"), out, in, table), 3, (cl_uint)(table_size / sizeof(cl_uint))));
}

/* The recorded frames touch under one percent of the table. */
static void lookup_table(void)
{
    cl_mem table = noise_buffer(CL_MEM_READ_WRITE, MEGABYTE, 1), data = buffer(BLOCK);
    while (next_frame()) {
        feed(data);
        look_up_in(data, data, table, MEGABYTE);
        collect(data);
    }
}

static void large_scratch(void)
{
    cl_mem scratch = noise_buffer(CL_MEM_READ_WRITE, 4 * MEGABYTE, 1), data = buffer(BLOCK);
    while (next_frame()) {
        feed(data);
        launch_items(BIND(kernel("spread"), scratch, data), 4 * MEGABYTE / sizeof(cl_uint));
        look_up_in(data, data, scratch, 4 * MEGABYTE);
        collect(data);
    }
}

static void large_frames(void)
{
    Net net = new_net();
    cl_mem picture = buffer(MEGABYTE);
    while (next_frame()) {
        write_range(picture, CL_TRUE, 0, MEGABYTE, take(MEGABYTE));
        look_up_in(net.out, net.weights, picture, MEGABYTE);
        collect(net.out);
    }
}

static void equal_weights(void)
{
    cl_mem tables[4], data = buffer(BLOCK);
    for (size_t i = 0; i < COUNT(tables); i++)
        tables[i] = noise_buffer(CL_MEM_READ_ONLY, MEGABYTE, 1);
    while (next_frame()) {
        feed(data);
        for (size_t i = 0; i < COUNT(tables); i++)
            look_up_in(data, data, tables[i], MEGABYTE);
        collect(data);
    }
}

/* Only the weights tell the layers apart. */
static void look_alike_layers(void)
{
    cl_mem data = buffer(BLOCK), first = weights(1), second = weights(2);
    while (next_frame()) {
        feed(data);
        blend(data, data, first);
        blend(data, data, second);
        collect(data);
    }
}

/* The distiller reads memory in pieces of half a megabyte, and each of these views lies across two. */
static void large_arena(void)
{
    cl_mem arena = noise_buffer(CL_MEM_READ_WRITE, 3 * MEGABYTE, 1);
    cl_mem in = keep(create_view(arena, MEGABYTE / 2 - HALF, BLOCK));
    cl_mem out = keep(create_view(arena, MEGABYTE - HALF, BLOCK));
    cl_mem state = keep(create_view(arena, 3 * MEGABYTE / 2 - HALF, BLOCK));
    cl_mem table = keep(create_view(arena, 2 * MEGABYTE - HALF, MEGABYTE));
    while (next_frame()) {
        feed(in);
        blend(state, state, in);
        look_up_in(out, state, table, MEGABYTE);
        collect(out);
    }
}

const Habit memory_habits[] = {
    HABIT(sub_buffers),
    HABIT(overlapping_sub_buffers),
    HABIT(large_arena),
    HABIT_WITH(sub_buffers_per_frame, {2 * BLOCK}, {BLOCK}),
    HABIT(host_access_flags),
    HABIT(objects_per_frame),
    HABIT(rotating_pool),
    HABIT(pool_of_mixed_sizes),
    HABIT(reused_handles),
    HABIT(retained_objects),
    HABIT_WITH(input_beside_weights, {HALF}, {BLOCK}),
    HABIT(lookup_table),
    HABIT(large_scratch),
    HABIT_WITH(large_frames, {MEGABYTE}, {BLOCK}),
    HABIT(equal_weights),
    HABIT(look_alike_layers),
    END_OF_HABITS,
};
