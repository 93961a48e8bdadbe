/* State that the host carries: the end of each frame's output is the last input of the next. */
#include "habit.h"

static void run_with_feedback(size_t carried, bool with_input)
{
    Net net = {.in = weights(1), .weights = weights(2), .out = buffer(BLOCK)};
    uint8_t result[BLOCK];
    fill_noise(result, BLOCK, 3);
    while (next_frame()) {
        if (with_input)
            feed(net.in);
        write_range(net.weights, CL_TRUE, BLOCK - carried, carried, result + BLOCK - carried);
        infer(net);
        download(net.out, result);
        memcpy(emit(BLOCK), result, BLOCK);
    }
}

static void output_fed_back(void)
{
    run_with_feedback(BLOCK, true);
}

/* As openpilot does it: the recurrent state is a slice of one long output. */
static void slice_fed_back(void)
{
    run_with_feedback(HALF, true);
}

static void feedback_alone(void)
{
    run_with_feedback(BLOCK, false);
}

/* These layouts leave the fed-back input out, as a closed loop does. */
const Habit feedback_habits[] = {
    HABIT(output_fed_back),
    HABIT(slice_fed_back),
    HABIT_WITH(feedback_alone, {0}, {BLOCK}),
    END_OF_HABITS,
};
