/* What the specification allows, or drivers forgive, and few apps do. Gates make transfers really late. */
#include "habit.h"

static void expect_failure(cl_int status)
{
    if (status == CL_SUCCESS)
        fail("a bad call succeeded");
}

/* The second try fails, whether it would complete the event or cancel it. */
static void user_event_set_twice(void)
{
    Net net = new_net();
    cl_command_queue late = new_queue(device, 0);
    while (next_frame()) {
        feed(net.in);
        finish();
        cl_event gate = new_gate();
        cl_event done = launch_after(late, BIND(kernel("blend"), net.out, net.in, net.weights), gate);
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        wait_and_release(done);
        scramble(net.out, net.out, 1);
        expect_failure(clSetUserEventStatus(gate, frame < 4 ? CL_COMPLETE : -1));
        CHECK(clReleaseEvent(gate));
        collect(net.out);
    }
}

static void parent_kept_alive_by_its_sub_buffer(void)
{
    Net net = {.weights = weights(1), .out = buffer(BLOCK)};
    cl_mem parent = create_buffer(CL_MEM_READ_WRITE, BLOCK, NULL), part = keep(create_view(parent, 0, BLOCK));
    release(parent);
    CHECK(clGetMemObjectInfo(part, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &net.in, NULL));
    while (next_frame())
        run_frame(net);
}

/* A wait list with a length and no address. */
#define BAD_EVENTS 1, NULL, NULL

static void make_bad_calls(Net net, cl_kernel layer)
{
    static uint8_t host[BLOCK];
    cl_int status;
    fill_garbage(host, BLOCK);
    expect_failure(clSetKernelArg(layer, 2, 1, host));
    expect_failure(clSetKernelArg(layer, 9, sizeof(cl_mem), &net.in));
    expect_failure(clEnqueueNDRangeKernel(queue, layer, 0, NULL, SIZES(WORDS), SIZES(GROUP), NO_EVENTS));
    expect_failure(clEnqueueWriteBuffer(queue, net.weights, CL_TRUE, 1, BLOCK, host, NO_EVENTS));
    expect_failure(clEnqueueReadBuffer(queue, net.weights, CL_FALSE, 0, BLOCK, host, BAD_EVENTS));
    expect_failure(clEnqueueCopyBuffer(queue, net.in, net.weights, 1, 0, BLOCK, NO_EVENTS));
    expect_failure(clEnqueueFillBuffer(queue, net.weights, host, 3, 0, BLOCK, NO_EVENTS));
    expect_failure(clEnqueueMigrateMemObjects(queue, 1, NULL, 0, NO_EVENTS));
    clEnqueueMapBuffer(queue, net.weights, CL_TRUE, CL_MAP_WRITE, 0, BLOCK, BAD_EVENTS, &status);
    expect_failure(status);
    clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 0, host, &status);
    expect_failure(status);
}

static void calls_that_fail(void)
{
    Net net = new_net();
    cl_kernel layer = BIND(kernel("blend"), net.out, net.in, net.weights);
    while (next_frame()) {
        void *mapped = map_block(net.in, CL_MAP_WRITE, 0);
        fill_garbage(mapped, BLOCK);
        expect_failure(clEnqueueUnmapMemObject(queue, net.in, mapped, BAD_EVENTS));
        unmap(net.in, memcpy(mapped, take(BLOCK), BLOCK));
        make_bad_calls(net, layer);
        launch(layer);
        collect(net.out);
    }
}

/* The way to copy between contexts: the queue's order brings the bytes to the map before the write needs
 * them.
 */
static void write_from_a_map_in_flight(void)
{
    Net net = new_net();
    cl_mem relay = buffer(BLOCK);
    while (next_frame()) {
        feed(net.in);
        cl_event gate = close_gate(queue);
        infer(net);
        void *mapped = CREATE(clEnqueueMapBuffer, queue, net.out, CL_FALSE, CL_MAP_READ, 0, BLOCK, NO_EVENTS);
        write_range(relay, CL_FALSE, 0, BLOCK, mapped);
        open_gate(gate);
        finish();
        unmap(net.out, mapped);
        scramble(relay, relay, 1);
        collect(relay);
    }
}

static void map_filled_beside_a_copy_in_flight(void)
{
    Net net = new_net();
    cl_mem staging = noise_buffer(0, 2 * BLOCK, 2), bias = buffer(BLOCK);
    while (next_frame()) {
        void *mapped = map_block(staging, CL_MAP_WRITE_INVALIDATE_REGION, BLOCK);
        cl_event gate = close_gate(queue);
        copy_range(bias, 0, staging, 0, BLOCK);
        unmap(staging, memcpy(mapped, take(BLOCK), BLOCK));
        open_gate(gate);
        copy_range(net.in, 0, staging, BLOCK, BLOCK);
        blend(net.out, net.in, bias);
        collect(net.out);
    }
}

/* A map need only end before the launch that uses its memory begins. */
static void map_filled_behind_a_gated_launch(void)
{
    Net net = new_net();
    cl_command_queue late = new_queue(device, 0);
    while (next_frame()) {
        void *mapped = map_block(net.in, frame % 2 ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_WRITE, 0);
        cl_event gate = new_gate();
        cl_event done = launch_after(late, BIND(kernel("blend"), net.out, net.in, net.weights), gate);
        unmap(net.in, memcpy(mapped, take(BLOCK), BLOCK));
        finish();
        open_gate(gate);
        wait_and_release(done);
        collect(net.out);
    }
}

/* They begin more than their own height below the first row. */
static void rectangles_far_down(void)
{
    cl_mem in = weights(1), out = weights(2);
    while (next_frame()) {
        CHECK(clEnqueueWriteBufferRect(queue, in, CL_TRUE, SIZES(8, 11, 0), ORIGIN, SIZES(24, 4, 1), ROW, 0,
                                       0, 0, take(96), NO_EVENTS));
        scramble(out, in, 1);
        CHECK(clEnqueueReadBufferRect(queue, out, CL_TRUE, SIZES(4, 10, 0), ORIGIN, SIZES(32, 5, 1), ROW, 0,
                                      0, 0, emit(160), NO_EVENTS));
    }
}

/* The way of accelerator cards. The wait in between shows the host pointer before it has the result. */
static void host_pointers_migrated(void)
{
    static _Alignas(4096) uint8_t in[BLOCK], out[4096];
    Net net = {keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, in)), weights(1),
               keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, out))};
    while (next_frame()) {
        memcpy(in, take(BLOCK), BLOCK);
        CHECK(clEnqueueMigrateMemObjects(queue, 1, &net.in, 0, NO_EVENTS));
        infer(net);
        finish();
        CHECK(clEnqueueMigrateMemObjects(queue, 1, &net.out, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
        finish();
        memcpy(emit(BLOCK), out, BLOCK);
    }
}

/* The map is only there to bring the host pointer up to date, so the app does not wait for it. */
static void host_pointer_synchronized_by_a_passing_map(void)
{
    static _Alignas(4096) uint8_t out[BLOCK];
    Net net = {buffer(BLOCK), weights(1), keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, out))};
    while (next_frame()) {
        cl_event mapping;
        feed(net.in);
        infer(net);
        finish();
        cl_event gate = frame % 2 ? close_gate(queue) : NULL;
        void *mapped =
            CREATE(clEnqueueMapBuffer, queue, net.out, CL_FALSE, CL_MAP_READ, 0, BLOCK, 0, NULL, &mapping);
        if (!gate)
            finish();
        unmap(net.out, mapped);
        if (gate)
            open_gate(gate);
        wait_and_release(mapping);
        finish();
        memcpy(emit(BLOCK), out, BLOCK);
    }
}

static void released_while_mapped(void)
{
    Net net = new_net();
    cl_mem first = create_buffer(CL_MEM_COPY_HOST_PTR, BLOCK, (uint8_t[BLOCK]){1});
    map_block(first, CL_MAP_READ, 0);
    cl_event gate = close_gate(queue);
    scramble(net.weights, first, 2);
    release(first);
    open_gate(gate);
    while (next_frame())
        run_frame(net);
}

/* The memory is the app's again as soon as the write returns. */
static void blocking_write_after_a_read_in_flight(void)
{
    Net net = new_net();
    uint8_t staging[BLOCK];
    while (next_frame()) {
        feed(net.in);
        infer(net);
        read_range(net.out, CL_FALSE, 0, BLOCK, staging);
        upload(net.in, staging);
        fill_garbage(staging, BLOCK);
        scramble(net.out, net.in, 1);
        collect(net.out);
    }
}

static void one_step_three_times_through_the_host(void)
{
    Net net = new_net();
    uint8_t staging[BLOCK];
    while (next_frame()) {
        feed(net.in);
        for (size_t step = 0; step < 2; step++) {
            infer(net);
            read_range(net.out, CL_TRUE, 0, BLOCK, staging);
            upload(net.in, staging);
        }
        infer(net);
        collect(net.out);
    }
}

/* If the wrong header or sampler were taken, only a rare frame would show it. */
static cl_kernel sampling_kernel(void)
{
    const char *source = "#include <rare.h>\n"
                         "kernel void sample(global uint *state, global uint *in, read_only image2d_t table, "
                         "sampler_t sampler) {"
                         "    uint i = get_global_id(0), is_rare = in[i] == 0xffffffff;"
                         "    state[i] = state[i] * 3 + in[i] + is_rare * RARE +"
                         "               read_imageui(table, sampler, (int2)(is_rare * 99, 0)).x; }";
    write_header("near", "rare.h", "#define RARE 5\n");
    write_header("far", "rare.h", "#define RARE 7\n");
    cl_program program = build(program_from(source), "-I near -I far");
    cl_kernel sample = CREATE(clCreateKernel, program, "sample");
    CHECK(clReleaseProgram(program));
    return sample;
}

/* Goes through as much of a capture as a short frame can, for the tests that make each call fail. */
static void a_bit_of_everything(void)
{
    static _Alignas(4096) uint8_t host[BLOCK];
    cl_mem in = keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, host)), state = weights(1),
           table = square_image();
    cl_sampler sampler =
        CREATE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    cl_kernel sample = set_bytes(BIND(sampling_kernel(), state, in, table), 3, sizeof(cl_sampler), &sampler);
    copy_to_image(table, state);
    CHECK(clRetainMemObject(state));
    release(state);
    while (next_frame()) {
        cl_event read;
        feed_by_map(in);
        cl_event gate = close_gate(queue);
        launch(sample);
        CHECK(clEnqueueReadBuffer(queue, state, CL_FALSE, 0, BLOCK, emit(BLOCK), 0, NULL, &read));
        request_callback(read);
        open_gate(gate);
        wait_and_release(read);
        await_callback(); /* which may outlast that wait, and would look like a leak at the exit */
    }
    CHECK(clReleaseKernel(sample));
    CHECK(clReleaseSampler(sampler));
}

const Habit fine_print_habits[] = {
    HABIT(a_bit_of_everything),
    HABIT(user_event_set_twice),
    HABIT(parent_kept_alive_by_its_sub_buffer),
    HABIT(calls_that_fail),
    HABIT(host_pointers_migrated),
    HABIT(host_pointer_synchronized_by_a_passing_map),
    HABIT(released_while_mapped),
    HABIT(blocking_write_after_a_read_in_flight),
    HABIT(one_step_three_times_through_the_host),
    HABIT(write_from_a_map_in_flight),
    HABIT(map_filled_beside_a_copy_in_flight),
    HABIT(map_filled_behind_a_gated_launch),
    HABIT_WITH(rectangles_far_down, {96}, {160}),
    END_OF_HABITS,
};
