/* An app that runs one step several times a frame, and passes each result on through the host, repeats itself
 * more often than it takes new data. */
#include "distill/fates.h"

#include <string.h>

static bool is_previous_result(const struct draft *draft, const struct channel *input, size_t frame)
{
    struct bytes value = input->values[frame];
    if (!is_telling(value) || bytes_equal(value, input->values[frame - 1]))
        return false;
    EACH (output, draft->outputs) {
        struct bytes result = output->values[frame - 1];
        if (output->fate != FATE_DROPPED && result.data &&
            memmem(result.data, output->size, value.data, input->size))
            return true;
    }
    return false;
}

static bool takes_no_new_data(const struct draft *draft, size_t frame)
{
    bool has_input = false;
    EACH (input, draft->inputs) {
        if (input->fate != FATE_REQUIRED || input->fed_back)
            continue;
        if (!is_previous_result(draft, input, frame))
            return false;
        has_input = true;
    }
    return has_input;
}

void find_repeated_steps(struct draft *draft)
{
    index_list starts = {0}; /* the frames after the first that take new data */
    for (size_t frame = 1; frame < draft->frame_count; frame++)
        if (!takes_no_new_data(draft, frame))
            *APPEND(draft->arena, starts) = frame;
    size_t repeats = draft->frame_count - 1 - starts.count;
    if (repeats < 2)
        return;
    size_t steps = starts.count > 1 ? starts.items[1] - starts.items[0] : 0;
    bool is_regular = steps > 1 && starts.items[0] <= steps && draft->frame_count - LAST(starts) <= steps;
    for (size_t i = 2; is_regular && i < starts.count; i++)
        is_regular = starts.items[i] - starts.items[i - 1] == steps;
    if (is_regular) {
        draft->frames_to_skip = starts.items[0] % steps;
        draft->frames_to_join = steps;
        return;
    }
    draft_warn(
        draft,
        "in %zu of %zu frames the app's input was the previous frame's result, so one frame of the model may "
        "be only one step of the app's",
        repeats, draft->frame_count);
}
