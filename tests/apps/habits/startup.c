/* What apps do before and after their steady frames. */
#include "habit.h"

#include <thneed_marks.h>

/* More rounds than the tests record real frames. */
enum { ROUNDS = 20 };

static void run_steadily(Net net)
{
    while (next_frame())
        run_frame(net);
}

static void upload_noise(cl_mem memory, uint32_t seed)
{
    uint8_t block[BLOCK];
    fill_noise(block, BLOCK, seed);
    upload(memory, block);
}

static Net net_without_weights(void)
{
    return (Net){.in = buffer(BLOCK), .weights = buffer(BLOCK), .out = buffer(BLOCK)};
}

static void weights_by_write(void)
{
    Net net = net_without_weights();
    upload_noise(net.weights, 1);
    run_steadily(net);
}

static void weights_by_map(void)
{
    Net net = net_without_weights();
    void *mapped = map_block(net.weights, CL_MAP_WRITE, 0);
    fill_noise(mapped, BLOCK, 1);
    unmap(net.weights, mapped);
    run_steadily(net);
}

static void weights_repacked_on_the_device(void)
{
    Net net = net_without_weights();
    cl_mem raw = create_buffer(0, BLOCK, NULL);
    upload_noise(raw, 1);
    scramble(net.weights, raw, 2);
    release(raw);
    run_steadily(net);
}

/* As OpenCV's dnn does it: the first frame uploads the weights on the way, and tries the layer three times.
 */
static void run_lazily(bool with_state)
{
    Net net = net_without_weights();
    cl_mem sum = weights(2);
    while (next_frame()) {
        feed(net.in);
        if (frame == 0) {
            upload_noise(net.weights, 1);
            infer(net);
            infer(net);
        }
        infer(net);
        if (with_state)
            blend(sum, sum, net.out);
        collect(with_state ? sum : net.out);
    }
}

static void first_frame_differs(void)
{
    run_lazily(false);
}

static void first_frame_differs_with_state(void)
{
    run_lazily(true);
}

static void warm_up(Net net)
{
    static const uint8_t zeros[BLOCK];
    uint8_t ignored[BLOCK];
    for (int round = 0; round < ROUNDS; round++) {
        upload(net.in, zeros);
        infer(net);
        download(net.out, ignored);
    }
}

static void warm_up_frames(void)
{
    Net net = new_net();
    warm_up(net);
    run_steadily(net);
}

static void warm_up_then_state_reset(void)
{
    Net net = {.in = buffer(BLOCK), .weights = weights(1)};
    net.out = net.weights;
    warm_up(net);
    fill_range(net.out, 0, BLOCK, 4, 1);
    run_steadily(net);
}

/* Each candidate is launched and checked many times over, which repeats just as a frame does. */
static void tuning_loop(void)
{
    Net net = new_net();
    uint8_t ignored[BLOCK];
    upload_noise(net.in, 2);
    for (size_t local = GROUP; local <= 2 * GROUP; local *= 2) {
        for (int round = 0; round < ROUNDS; round++) {
            cl_kernel layer = BIND(kernel("blend"), net.out, net.in, net.weights);
            CHECK(clEnqueueNDRangeKernel(queue, layer, 1, NULL, SIZES(WORDS), &local, NO_EVENTS));
            download(net.out, ignored);
        }
    }
    run_steadily(net);
}

static void self_test_in_another_context(void)
{
    warm_up(new_net());
    close_device();
    open_device(1);
    run_steadily((Net){.in = buffer(BLOCK), .weights = weights(5), .out = buffer(BLOCK)});
}

static void statistics_read_at_exit(void)
{
    Net net = new_net();
    uint8_t ignored[BLOCK];
    run_steadily(net);
    scramble(net.weights, net.out, 1);
    download(net.weights, ignored);
}

/* As OpenCV checks a kernel where it cannot map: in a buffer that it borrows, by a read and a write. */
static void borrowed_buffer_in_the_first_frame(void)
{
    Net net = new_net();
    cl_mem hidden = buffer(BLOCK);
    while (next_frame()) {
        uint8_t copy[BLOCK];
        feed(net.in);
        scramble(hidden, net.in, 1);
        infer((Net){.in = hidden, .weights = net.weights, .out = net.out});
        if (frame == 0) {
            download(hidden, copy);
            memset(copy, 0, BLOCK);
            upload(hidden, copy);
        }
        scramble(hidden, net.out, 2);
        collect(hidden);
    }
}

static void marked_frames(void)
{
    Net net = new_net();
    while (next_frame()) {
        const void *picture = take(BLOCK);
        void *features = emit(BLOCK);
        thneed_begin_frame(NULL);
        thneed_mark_input("picture", picture, BLOCK, THNEED_TYPE_UINT8, 2, SIZES(32, 32));
        upload(net.in, picture);
        infer(net);
        download(net.out, features);
        thneed_mark_output("features", features, BLOCK, THNEED_TYPE_UNKNOWN, 0, NULL);
        thneed_end_frame();
    }
}

const Habit startup_habits[] = {
    HABIT(marked_frames),
    HABIT(weights_by_write),
    HABIT(weights_by_map),
    HABIT(weights_repacked_on_the_device),
    HABIT(first_frame_differs),
    HABIT(first_frame_differs_with_state),
    HABIT(warm_up_frames),
    HABIT(warm_up_then_state_reset),
    HABIT(tuning_loop),
    HABIT(borrowed_buffer_in_the_first_frame),
    HABIT(self_test_in_another_context),
    HABIT(statistics_read_at_exit),
    END_OF_HABITS,
};
