#include "distill/prove/prove.h"

enum { MAX_UNEXPLAINED_WARM_UP = 2 };

/* How many frames at the start had the very same data, of those inputs that vary later. */
static size_t count_still_frames(const struct candidates *candidates, bool *is_blank)
{
    size_t all = candidates->layout->frames->count, count = all;
    *is_blank = true;
    EACH (input, candidates->inputs) {
        if (is_scalar(input) || !input->varies)
            continue;
        size_t same = 1;
        while (same < count && bytes_equal(input->values[same], input->values[0]))
            same++;
        count = same;
        *is_blank &= bytes_all_equal(input->values[0], input->values[0].data[0]);
    }
    return count < all ? count : 0;
}

struct recut recut_by_warm_up(const struct candidates *candidates, const struct usage *usage)
{
    const struct layout *layout = candidates->layout;
    bool is_blank;
    size_t still = count_still_frames(candidates, &is_blank);
    if (still == 0 || still + 2 > layout->frames->count)
        return (struct recut){0};
    bool warms_up = is_blank && usage->has_state && (still > 1 || usage->first_frame_changes_state);
    EACH (input, candidates->inputs) {
        size_t settled = layout->frames->count - 1;
        while (settled > 0 && bytes_equal(input->values[settled - 1], input->values[settled]))
            settled--;
        if (is_scalar(input) && still > 1 && settled > 0 && settled <= still)
            return (struct recut){.skip = is_blank ? still : settled, .warms_up = warms_up};
    }
    return (struct recut){.skip = warms_up ? still : 0,
                          .warms_up = warms_up && usage->first_frame_changes_state};
}

struct recut recut_by_mismatch(const struct candidates *candidates, size_t frame)
{
    const struct frames *frames = candidates->layout->frames;
    bool is_blank;
    size_t skip = max_size(frame, 1);
    bool is_warm_up = frame > 0 || frames->skipped < MAX_UNEXPLAINED_WARM_UP ||
                      count_still_frames(candidates, &is_blank) > 1;
    return (struct recut){.skip = is_warm_up && skip + 2 <= frames->count ? skip : 0};
}
