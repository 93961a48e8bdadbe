#include "distill/ports/ports.h"

#include <string.h>

static bool is_previous_result(const struct port_plan *plan, const struct candidate *input, size_t frame)
{
    struct bytes value = input->values[frame];
    if (!is_distinctive(value) || bytes_equal(value, input->values[frame - 1]))
        return false;
    EACH (output, plan->candidates->outputs) {
        struct bytes result = output->values[frame - 1];
        if (output_use(plan, output) != PORT_DROPPED && result.data &&
            memmem(result.data, output->size, value.data, input->size))
            return true;
    }
    return false;
}

static bool takes_no_new_data(const struct port_plan *plan, size_t frame)
{
    bool has_input = false;
    EACH (input, plan->candidates->inputs) {
        if (!brings_new_data(input_decision(plan, input)))
            continue;
        if (!is_previous_result(plan, input, frame))
            return false;
        has_input = true;
    }
    return has_input;
}

struct recut recut_by_repeated_steps(struct arena *arena, const struct port_plan *plan, struct notes *notes)
{
    size_t frame_count = plan->candidates->layout->frames->count;
    if (plan->candidates->layout->frames->timeline)
        return (struct recut){0};
    index_list starts = {0}; /* the frames after the first that take new data */
    for (size_t frame = 1; frame < frame_count; frame++)
        if (!takes_no_new_data(plan, frame))
            *APPEND(arena, starts) = frame;
    size_t repeats = frame_count - 1 - starts.count;
    if (repeats < 2)
        return (struct recut){0};
    size_t steps = starts.count > 1 ? starts.items[1] - starts.items[0] : 0;
    bool is_regular = steps > 1 && starts.items[0] <= steps && frame_count - LAST(starts) <= steps;
    for (size_t i = 2; is_regular && i < starts.count; i++)
        is_regular = starts.items[i] - starts.items[i - 1] == steps;
    if (is_regular)
        return (struct recut){starts.items[0] % steps, .join = steps};
    add_difference(
        notes, DIFFERENCE_REPEATED_STEP,
        "in %zu of %zu frames the app's input was the previous frame's result, so one frame of the "
        "model may be only one step of the app's",
        repeats, frame_count);
    return (struct recut){0};
}
