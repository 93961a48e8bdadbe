/* Frames in whose middle the CPU computes something. */
#include "habit.h"

static cl_uint read_total(Net net)
{
    cl_uint sum;
    launch_items(BIND(kernel("total"), net.out, net.in), 1);
    read_range(net.out, CL_TRUE, 0, sizeof sum, &sum);
    return sum;
}

static void compute_on_host(uint8_t *block)
{
    for (size_t i = 0; i < BLOCK; i++)
        block[i] = (uint8_t)(block[i] * 5 + 1);
}

static void pass_mean_on(Net net)
{
    scramble(net.out, net.in, read_total(net) / WORDS);
}

static void compute_between_transfers(Net net)
{
    uint8_t block[BLOCK];
    infer(net);
    download(net.out, block);
    compute_on_host(block);
    upload(net.out, block);
    scramble(net.out, net.out, 1);
}

static void compute_in_map(Net net)
{
    infer(net);
    void *mapped = map_block(net.out, CL_MAP_READ | CL_MAP_WRITE, 0);
    compute_on_host(mapped);
    unmap(net.out, mapped);
    scramble(net.out, net.out, 1);
}

/* The second map changes less than the first. */
static void compute_in_two_maps(Net net)
{
    infer(net);
    for (size_t round = 0; round < 2; round++) {
        uint8_t *mapped = map_block(net.out, CL_MAP_READ | CL_MAP_WRITE, 0);
        for (size_t i = round ? HALF : 0; i < BLOCK; i++)
            mapped[i] = (uint8_t)(round ? mapped[i] + 1 : mapped[i] * 5 + (i < HALF));
        unmap(net.out, mapped);
    }
    scramble(net.out, net.out, 1);
}

/* All but one byte return unchanged, which must not pass for a device copy. */
static void patch_one_byte(Net net)
{
    uint8_t block[BLOCK];
    infer(net);
    download(net.out, block);
    block[700] ^= 0x55;
    upload(net.out, block);
    scramble(net.out, net.out, 1);
}

static void compute_twice(Net net)
{
    compute_between_transfers(net);
    copy_range(net.in, 0, net.out, 0, BLOCK);
    pass_mean_on(net);
}

static void mean_returns_as_scalar(void)
{
    run_each_frame(pass_mean_on);
}

static void layer_on_the_host(void)
{
    run_each_frame(compute_between_transfers);
}

static void layer_in_a_map(void)
{
    run_each_frame(compute_in_map);
}

static void layer_in_two_maps(void)
{
    run_each_frame(compute_in_two_maps);
}

static void one_byte_patched(void)
{
    run_each_frame(patch_one_byte);
}

static void two_host_steps(void)
{
    run_each_frame(compute_twice);
}

/* Both halves are write, launch, read. Only their weights show that the frame is not half as long. */
static void look_alike_stages(void)
{
    Net net = new_net();
    cl_mem second = weights(2);
    while (next_frame()) {
        uint8_t block[BLOCK];
        feed(net.in);
        infer(net);
        download(net.out, block);
        compute_on_host(block);
        upload(net.in, block);
        blend(net.out, net.in, second);
        collect(net.out);
    }
}

const Habit host_step_habits[] = {
    HABIT(mean_returns_as_scalar), HABIT(layer_on_the_host),
    HABIT(layer_in_a_map),         HABIT(layer_in_two_maps),
    HABIT(one_byte_patched),       HABIT(two_host_steps),
    HABIT(look_alike_stages),      END_OF_HABITS,
};
