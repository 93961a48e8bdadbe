/* Uploads that end a frame, and that only the next one uses. */
#include "habit.h"

/* `prepare` gets the frame's input and output, and gives what the next frame finds in its weights. */
static void run_with_late_upload(Net net, const void *(*prepare)(const void *in, const void *out), bool swaps)
{
    cl_mem spare = weights(2);
    while (next_frame()) {
        const void *in = take(BLOCK);
        void *out = emit(BLOCK);
        upload(net.in, in);
        blend(net.weights, net.weights, net.in);
        scramble(net.out, net.weights, 1);
        download(net.out, out);
        upload(net.weights, prepare(in, out));
        if (swaps)
            swap(&net.weights, &spare);
    }
}

static const void *zeros(const void *in, const void *out)
{
    static const uint8_t block[BLOCK];
    (void)in;
    (void)out;
    return block;
}

static const void *the_input(const void *in, const void *out)
{
    (void)out;
    return in;
}

static const void *the_output(const void *in, const void *out)
{
    (void)in;
    return out;
}

/* No upload comes before the first frame. */
static Net filled_net(void)
{
    Net net = new_net();
    fill_range(net.weights, 0, BLOCK, 4, 1);
    return net;
}

static void filled_then_cleared_for_the_next_frame(void)
{
    run_with_late_upload(filled_net(), zeros, false);
}

static void cleared_for_the_next_frame(void)
{
    run_with_late_upload(new_net(), zeros, false);
}

static void cleared_for_the_frame_after_next(void)
{
    run_with_late_upload(new_net(), zeros, true);
}

static void input_kept_for_the_next_frame(void)
{
    run_with_late_upload(new_net(), the_input, false);
}

static void output_kept_for_the_next_frame(void)
{
    run_with_late_upload(filled_net(), the_output, false);
}

/* The upload opens the next frame here, from a copy on the host. */
static void previous_input_uploaded_again(void)
{
    Net net = new_net();
    const void *previous = NULL;
    while (next_frame()) {
        if (previous)
            upload(net.weights, previous);
        upload(net.in, previous = take(BLOCK));
        infer(net);
        collect(net.out);
    }
}

const Habit late_upload_habits[] = {
    HABIT(cleared_for_the_next_frame),
    HABIT(cleared_for_the_frame_after_next),
    HABIT(input_kept_for_the_next_frame),
    HABIT(output_kept_for_the_next_frame),
    HABIT(previous_input_uploaded_again),
    HABIT(filled_then_cleared_for_the_next_frame),
    END_OF_HABITS,
};
