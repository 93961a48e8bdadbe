/* Apps of which a model can reproduce every recorded frame, and be wrong for others. */
#include "habit.h"

static void run_seeded(void (*seed)(Net, const void *first))
{
    Net net = new_net();
    while (next_frame()) {
        const void *block = take(BLOCK);
        upload(net.in, block);
        if (frame == 0)
            seed(net, block);
        infer(net);
        collect(net.out);
    }
}

static void seed_by_upload(Net net, const void *first)
{
    upload(net.weights, first);
}

static void seed_by_part(Net net, const void *first)
{
    write_range(net.weights, CL_TRUE, 0, HALF, (const uint8_t *)first + 64);
}

static void seed_by_kernel(Net net, const void *first)
{
    (void)first;
    scramble(net.weights, net.in, 1);
}

static void first_input_uploaded_as_reference(void)
{
    run_seeded(seed_by_upload);
}

static void part_of_first_input_as_reference(void)
{
    run_seeded(seed_by_part);
}

static void reference_computed_from_first_input(void)
{
    run_seeded(seed_by_kernel);
}

/* As optical flow does it: the first picture has nothing to be compared with. */
static void first_input_only_primes(void)
{
    Net net = {.in = buffer(BLOCK), .weights = buffer(BLOCK), .out = buffer(BLOCK)};
    while (next_frame()) {
        feed(net.in);
        if (frame > 0) {
            infer(net);
            collect(net.out);
        } else {
            emit(BLOCK);
        }
        swap(&net.in, &net.weights);
    }
}

/* The CPU picks a window by the data, which is the usual one but for a frame of all ones. */
static void offset_picked_by_the_data(void)
{
    Net net = new_net();
    cl_mem table = noise_buffer(0, 2 * BLOCK, 2);
    while (next_frame()) {
        const void *block = take(BLOCK);
        upload(net.in, block);
        copy_range(net.weights, 0, table, is_rare(block) ? BLOCK : 0, BLOCK);
        infer(net);
        collect(net.out);
    }
}

static void details_read_now_and_then(void)
{
    Net net = new_net();
    while (next_frame()) {
        const void *block = take(BLOCK);
        uint8_t *out = emit(BLOCK);
        upload(net.in, block);
        infer(net);
        read_range(net.out, CL_TRUE, 0, HALF, out);
        if (is_rare(block))
            read_range(net.out, CL_TRUE, HALF, HALF, out + HALF);
    }
}

/* A detector reads how much it found, and then that much. */
static void read_of_varying_size(void)
{
    Net net = new_net();
    while (next_frame()) {
        uint8_t *out = emit(BLOCK);
        feed(net.in);
        infer(net);
        read_range(net.out, CL_TRUE, 0, 4, out);
        read_range(net.out, CL_TRUE, 4, 1 + (size_t)out[0], out + 4);
    }
}

/* What it reads first is the frame before's, so a model that hands it out in that frame is one ahead. */
static void state_read_before_the_launch(void)
{
    Net net = new_net();
    while (next_frame()) {
        read_range(net.weights, CL_TRUE, 0, HALF, emit(HALF));
        feed(net.in);
        blend(net.weights, net.weights, net.in);
        scramble(net.out, net.weights, 1);
        read_range(net.out, CL_TRUE, 0, HALF, emit(HALF));
    }
}

/* While recording, the reset only ever meets bytes that it would not change. */
static void reset_that_changes_nothing_yet(void)
{
    static const uint8_t zeros[BLOCK];
    Net net = new_net();
    while (next_frame()) {
        const void *block = take(BLOCK);
        upload(net.in, block);
        if (frame == 0 || frame == 2)
            upload(net.weights, zeros);
        launch(BIND(kernel("write_rarely"), net.weights, net.in));
        infer(net);
        collect(net.out);
    }
}

/* The tests record less than a lap, so no recorded output shows what the frames store. */
static void delay_line_of_sub_buffers(void)
{
    enum { SLOTS = 12 };
    cl_mem data = buffer(BLOCK), position = buffer(BLOCK), ring = noise_buffer(0, SLOTS * BLOCK, 1);
    CHECK(clEnqueueFillBuffer(queue, position, "", 1, 0, BLOCK, NO_EVENTS));
    while (next_frame()) {
        cl_mem slot = create_view(ring, frame % SLOTS * BLOCK, BLOCK);
        feed(data);
        scramble(slot, data, 1);
        launch(set_uint(BIND(kernel("read_oldest"), data, ring, position), 3, SLOTS));
        collect(data);
        release(slot);
    }
}

/* The kernel writes half of what the app reads. */
static void output_with_unwritten_padding(void)
{
    cl_mem in = buffer(BLOCK);
    while (next_frame()) {
        cl_mem out = create_buffer(0, BLOCK, NULL);
        feed(in);
        launch_items(set_uint(BIND(kernel("scramble"), out, in), 2, 1), WORDS / 2);
        collect(out);
        release(out);
    }
}

static void short_last_frame(void)
{
    Net net = new_net();
    while (next_frame()) {
        size_t size = frame + 1 < frame_count ? BLOCK : HALF;
        write_range(net.in, CL_TRUE, 0, size, take(BLOCK));
        scramble(net.out, net.in, (cl_uint)size);
        read_range(net.out, CL_TRUE, 0, size, emit(BLOCK));
    }
}

/* State that is in no memory object. */
static void program_scope_variable(void)
{
    cl_program program =
        program_from("global uint sums[256]; kernel void add(global uint *data) { data[get_global_id(0)] = "
                     "sums[get_global_id(0)] += data[get_global_id(0)]; }");
    need(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL) == CL_SUCCESS, "OpenCL C 2.0");
    cl_kernel add = CREATE(clCreateKernel, program, "add");
    cl_mem data = buffer(BLOCK);
    while (next_frame()) {
        feed(data);
        launch(BIND(add, data));
        collect(data);
    }
    CHECK(clReleaseKernel(add));
    CHECK(clReleaseProgram(program));
}

static void step_repeated_at_the_hosts_whim(void)
{
    Net net = new_net();
    uint8_t staging[BLOCK];
    while (next_frame()) {
        feed(net.in);
        for (size_t step = 0; step < frame % 3; step++) {
            infer(net);
            read_range(net.out, CL_TRUE, 0, BLOCK, staging);
            upload(net.in, staging);
        }
        infer(net);
        collect(net.out);
    }
}

/* The first frame runs on a test pattern that the device has made. */
static void first_input_made_on_the_device(void)
{
    Net net = new_net();
    fill_range(net.in, 0, BLOCK, 4, 1);
    while (next_frame()) {
        const void *block = take(BLOCK);
        if (frame > 0)
            upload(net.in, block);
        infer(net);
        collect(net.out);
    }
}

static void run_trials(size_t count)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        if (frame < count)
            scramble(net.out, net.in, 1);
        else
            infer(net);
        collect(net.out);
    }
}

static void first_frame_through_another_kernel(void)
{
    run_trials(1);
}

static void first_frames_through_another_kernel(void)
{
    run_trials(3);
}

static void first_frames_at_another_size(void)
{
    Net net = new_net();
    while (next_frame()) {
        size_t size = frame < 3 ? HALF : BLOCK;
        write_range(net.in, CL_TRUE, 0, size, take(BLOCK));
        launch_items(BIND(kernel("blend"), net.out, net.in, net.weights), size / sizeof(cl_uint));
        read_range(net.out, CL_TRUE, 0, size, emit(BLOCK));
    }
}

static void details_read_in_the_first_frame(void)
{
    Net net = new_net();
    while (next_frame()) {
        uint8_t *out = emit(BLOCK);
        feed(net.in);
        infer(net);
        read_range(net.out, CL_TRUE, 0, HALF, out);
        if (frame == 0)
            read_range(net.out, CL_TRUE, HALF, HALF, out + HALF);
    }
}

/* A blank frame may be the app's own, or the first that a camera gives. */
static void state_after_a_blank_frame(void)
{
    Net net = {.in = buffer(BLOCK), .weights = weights(1)};
    net.out = net.weights;
    upload(net.in, (uint8_t[BLOCK]){0});
    infer(net);
    download(net.out, (uint8_t[BLOCK]){0});
    while (next_frame())
        run_frame(net);
}

/* The CPU looks at a whole result, and picks a parameter that is the same in all but rare frames. */
static void parameter_picked_from_a_result(void)
{
    Net net = new_net();
    while (next_frame()) {
        uint8_t hidden[BLOCK], parameter[BLOCK];
        feed(net.in);
        scramble(net.in, net.in, 1);
        download(net.in, hidden);
        fill_noise(parameter, BLOCK, is_rare(hidden));
        upload(net.weights, parameter);
        infer(net);
        collect(net.out);
    }
}

const Habit misleading_habits[] = {
    HABIT(first_frame_through_another_kernel),
    HABIT(first_frames_through_another_kernel),
    HABIT(first_frames_at_another_size),
    HABIT(details_read_in_the_first_frame),
    HABIT(state_after_a_blank_frame),
    HABIT(parameter_picked_from_a_result),
    HABIT(program_scope_variable),
    HABIT(output_with_unwritten_padding),
    HABIT(short_last_frame),
    HABIT(delay_line_of_sub_buffers),
    HABIT(first_input_uploaded_as_reference),
    HABIT(part_of_first_input_as_reference),
    HABIT(reference_computed_from_first_input),
    HABIT(first_input_only_primes),
    HABIT(offset_picked_by_the_data),
    HABIT(details_read_now_and_then),
    HABIT(read_of_varying_size),
    HABIT_WITH(state_read_before_the_launch, {BLOCK}, {HALF, HALF}),
    HABIT(reset_that_changes_nothing_yet),
    HABIT(step_repeated_at_the_hosts_whim),
    HABIT(first_input_made_on_the_device),
    END_OF_HABITS,
};
