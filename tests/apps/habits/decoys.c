/* Transfers that look like an input or an output and are neither. */
#include "habit.h"

/* Runs two layers, with `between` acting on the hidden buffer. It returns the second layer's input. */
static void run_two_layers(cl_mem (*between)(Net))
{
    Net net = new_net();
    cl_mem out = buffer(BLOCK);
    while (next_frame()) {
        feed(net.in);
        infer(net);
        scramble(out, between(net), 1);
        collect(out);
    }
}

static cl_mem move_through_host(Net net)
{
    uint8_t block[BLOCK];
    download(net.out, block);
    upload(net.in, block);
    return net.in;
}

static cl_mem move_between_maps(Net net)
{
    void *from = map_block(net.out, CL_MAP_READ, 0), *to = map_block(net.in, CL_MAP_WRITE, 0);
    memcpy(to, from, BLOCK);
    unmap(net.out, from);
    unmap(net.in, to);
    return net.in;
}

static cl_mem map_without_change(Net net)
{
    unmap(net.out, map_block(net.out, CL_MAP_READ | CL_MAP_WRITE, 0));
    return net.out;
}

static cl_mem read_input_back(Net net)
{
    uint8_t block[BLOCK];
    download(net.in, block);
    return net.out;
}

static void round_trip(void)
{
    run_two_layers(move_through_host);
}

static void round_trip_between_maps(void)
{
    run_two_layers(move_between_maps);
}

static void unchanged_map(void)
{
    run_two_layers(map_without_change);
}

static void input_read_back(void)
{
    run_two_layers(read_input_back);
}

static void round_trip_into_new_buffer(void)
{
    Net net = new_net();
    while (next_frame()) {
        uint8_t block[BLOCK];
        feed(net.in);
        infer(net);
        download(net.out, block);
        cl_mem again = create_buffer(CL_MEM_COPY_HOST_PTR, BLOCK, block);
        scramble(net.out, again, 1);
        collect(net.out);
        release(again);
    }
}

static void output_made_from_garbage(void)
{
    Net net = {.weights = weights(1), .in = buffer(BLOCK)};
    while (next_frame()) {
        uint8_t garbage[BLOCK];
        fill_garbage(garbage, BLOCK);
        net.out = create_buffer(CL_MEM_COPY_HOST_PTR, BLOCK, garbage);
        run_frame(net);
        release(net.out);
    }
}

static void garbage_uploaded_to_output(void)
{
    Net net = new_net();
    while (next_frame()) {
        uint8_t garbage[BLOCK];
        fill_garbage(garbage, BLOCK);
        upload(net.out, garbage);
        run_frame(net);
    }
}

static void constant_parameter_upload(void)
{
    Net net = {.in = buffer(BLOCK), .weights = buffer(BLOCK), .out = buffer(BLOCK)};
    uint8_t parameters[BLOCK];
    fill_noise(parameters, BLOCK, 1);
    while (next_frame()) {
        upload(net.weights, parameters);
        run_frame(net);
    }
}

/* The kernel changes the buffer, so the constant upload has to happen in every frame. */
static void accumulator_cleared_by_upload(void)
{
    static const uint8_t zeros[BLOCK];
    cl_mem in = buffer(BLOCK), sum = buffer(BLOCK);
    while (next_frame()) {
        feed(in);
        upload(sum, zeros);
        blend(sum, in, sum);
        collect(sum);
    }
}

const Habit decoy_habits[] = {
    HABIT(round_trip),
    HABIT(round_trip_between_maps),
    HABIT(round_trip_into_new_buffer),
    HABIT(unchanged_map),
    HABIT(input_read_back),
    HABIT(output_made_from_garbage),
    HABIT(garbage_uploaded_to_output),
    HABIT(constant_parameter_upload),
    HABIT(accumulator_cleared_by_upload),
    END_OF_HABITS,
};
