#include "distill/live/window.h"

#include "base/clock.h"
#include "distill/entries/entries.h"

/* A model of frames that the shim does not watch is built again when the app ends, which a short run is
 * spared. */
enum { TRIAL_FACTOR = 4 };
enum { DEFAULT_FRAMES = 16, FEWEST_FRAMES = 4, FEWEST_LAPS = 3 };
/* Without THNEED_FRAMES a fast app is recorded for longer, so that rare branches and long rings show at once.
 */
static const double DEFAULT_SECONDS = 2;
/* Frames that all get the same data are a warm-up or a tuning loop, until they have gone on this long. */
static const double STILL_SECONDS = 10;

static size_t wanted_frames(const struct follower *follower)
{
    return max_size(follower->frame_limit ? follower->frame_limit : DEFAULT_FRAMES, 2);
}

static bool is_running_out_of_room(const struct follower *follower)
{
    return !follower->frame_limit &&
           follower->size > journal_room(follower->journal, follower->size, follower->size_limit) / 2;
}

static bool is_current(const struct trace *trace, const struct period *period)
{
    return period->length && period->end + period->length >= trace->operations.count;
}

static size_t count_new_frames(const struct stretch *stretch, const struct trace *trace,
                               const struct period *period)
{
    size_t first = period->start;
    while (first < period->end && operation_at(trace, first)->issued < stretch->old_bytes)
        first++;
    return (period->end - first) / period->length;
}

/* A period of many frames need not come round as often. */
static size_t wanted_laps(const struct follower *follower, const struct trace *trace,
                          const struct period *period)
{
    size_t frames = wanted_frames(follower), fed = 0;
    for (size_t place = period->end - period->length; place < period->end; place++)
        fed += reads_back(operation_at(trace, place), period->reads);
    bool is_long =
        fed > 1 && period->end - period->start >= FEWEST_LAPS * period->length && folds_frames(trace, period);
    return is_long ? min_size(frames, max_size(frames / fed, FEWEST_LAPS)) : frames;
}

static bool is_enough(const struct follower *follower, struct stretch *stretch, const struct trace *trace,
                      const struct period *period)
{
    double now = clock_seconds();
    if (!is_current(trace, period) || period->start != stretch->start)
        stretch->steady_since = stretch->fed_since = 0;
    if (!is_current(trace, period))
        return false;
    stretch->start = period->start;
    stretch->steady_since = stretch->steady_since ? stretch->steady_since : now;
    stretch->fed_since = stretch->fed_since || period->changes < 2 ? stretch->fed_since : now;
    size_t new_frames = count_new_frames(stretch, trace, period),
           frames = wanted_laps(follower, trace, period);
    if (stretch->takes_any || (new_frames >= FEWEST_FRAMES && is_running_out_of_room(follower)))
        return true;
    if (new_frames < frames)
        return false;
    if (period->changes + (frames < wanted_frames(follower)) >= frames)
        return follower->frame_limit || now - stretch->fed_since >= DEFAULT_SECONDS;
    return now - stretch->steady_since >= STILL_SECONDS &&
           (period->changes < 2 || now - stretch->fed_since >= 6 * STILL_SECONDS);
}

/* The first frames may still use other objects, as a JIT's do, and would make the shim less strict. */
static void choose_window(struct follower *follower, struct stretch *stretch, const struct trace *trace,
                          const struct period *period)
{
    enum { UNSETTLED_FRAMES = 3 };
    size_t first = find_cut(trace, period);
    size_t count = (period->end - first) / period->length;
    size_t skipped = min_size(count / 4, UNSETTLED_FRAMES);
    stretch->window = (struct frame_window){first + skipped * period->length, period->length,
                                            .count = count - skipped, .sizes_vary = trace->sizes_vary};
    struct frames frames;
    size_t early = 0, cut = first + operation_at(trace, first)->watched_before;
    if (find_frames(trace, period, &frames) == THNEED_OK)
        while (early < frames.count && frames.places[early][0] < first)
            early++;
    follower->frame_length = period->length;
    follower->first_operation = cut - min_size(cut, early * period->length);
    follower->frame_identity = 0;
    for (size_t i = 0; i < period->length; i++)
        follower->frame_identity += operation_at(trace, period->start + i)->signature;
}

static size_t count_operations(const struct timeline *timeline, struct span frames)
{
    size_t count = 0;
    for (size_t frame = frames.start; frame < frames.end; frame++)
        ENUMERATE (index, entry, timeline->entries)
            count += timeline->schedule.frames.items[frame] & ENTRY_FLAG(index) ? entry->runs.length : 0;
    return count;
}

/* The shim would not miss a rare entry point that fails to come, unless its window has whole laps of the
 * schedule. They must be in its history as they ran, without a gap. */
static void choose_window_of_laps(struct follower *follower, struct stretch *stretch,
                                  const struct frames *frames)
{
    const struct trace *trace = frames->trace;
    const struct schedule *schedule = &frames->timeline->schedule;
    size_t last = frames->count - 1, first = last,
           watched = operation_at(trace, frame_places(frames, last).start)->watched_before;
    while (first > schedule->frames.count &&
           operation_at(trace, frame_places(frames, first - 1).start)->watched_before == watched)
        first--;
    size_t laps = (last - first) / schedule->repeats;
    if (laps < 2 || last - first < wanted_frames(follower) / 2)
        return;
    size_t length = count_operations(
        frames->timeline, (struct span){schedule->frames.count - schedule->repeats, schedule->frames.count});
    stretch->window = (struct frame_window){frame_places(frames, first).start, length, laps,
                                            .sizes_vary = trace->sizes_vary};
    follower->first_operation = frame_places(frames, 0).start + first_operation(frames)->watched_before;
    follower->frame_length = max_size(length / schedule->repeats, 1);
    follower->frame_identity = length;
}

/* With fewer runs of some entry point, a schedule may yet show. */
static bool choose_unordered_window(struct follower *follower, struct stretch *stretch,
                                    const struct frames *frames)
{
    const struct trace *trace = frames->trace;
    size_t first = 0, last_run = 0, identity = 0, new_frames = 0;
    EACH (entry, frames->timeline->entries) {
        if (entry->runs.count < FEWEST_FRAMES + 1 || frames->timeline->schedule.frames.count)
            return false;
        first = max_size(first, entry->runs.places[1][0]);
        last_run = max_size(last_run, frame_places(&entry->runs, entry->runs.count - 1).end);
        identity += frame_operation(&entry->runs, 0, 0)->signature;
    }
    EACH (entry, frames->timeline->entries)
        if (entry->runs.places[entry->runs.count - 2][0] < first)
            return false;
    for (size_t frame = 0; frame < frames->count; frame++)
        new_frames += operation_at(trace, frame_places(frames, frame).start)->issued >= stretch->old_bytes;
    if (new_frames < wanted_frames(follower) || frames->timeline->odd_place != NONE)
        return false;
    stretch->window = (struct frame_window){first, (last_run - first) / FEWEST_FRAMES, FEWEST_FRAMES, true,
                                            trace->sizes_vary};
    follower->first_operation = frame_places(frames, 0).start + first_operation(frames)->watched_before;
    follower->frame_length = max_size((last_run - frame_places(frames, 0).start) / frames->count, 1);
    follower->frame_identity = identity;
    return true;
}

/* Sizes vary while a framework loads, too, so a trial is made ever more rarely. */
static bool repeats_but_for_sizes(struct follower *follower, const struct stretch *stretch,
                                  struct trace *trace)
{
    if (trace->sizes_vary || follower->size < 2 * follower->size_of_trial)
        return false;
    let_sizes_vary(trace);
    struct period period = find_period(trace);
    if (!is_current(trace, &period) ||
        count_new_frames(stretch, trace, &period) < TRIAL_FACTOR * wanted_frames(follower) ||
        period.changes + 1 < wanted_frames(follower))
        return false;
    follower->size_of_trial = follower->size;
    follower->frame_identity = 0;
    for (size_t i = 0; i < period.length; i++)
        follower->frame_identity += operation_at(trace, period.start + i)->signature;
    return true;
}

void look_for_window(struct follower *follower, struct stretch *stretch, struct trace *trace)
{
    if (follower->sizes_vary)
        let_sizes_vary(trace);
    struct period period = reorder_into_period(trace);
    bool has_enough = is_enough(follower, stretch, trace, &period);
    double now = clock_seconds();
    bool is_settling = is_current(trace, &period) && now - stretch->steady_since > DEFAULT_SECONDS / 2;
    stretch->restless_since = stretch->restless_since && !is_settling ? stretch->restless_since : now;
    if (!has_enough && now - stretch->restless_since < DEFAULT_SECONDS)
        return;
    struct frames frames;
    bool has_entries = trace->operations.count &&
                       find_entries(trace,
                                    (struct entry_search){.reads = choose_reads(trace, &period),
                                                          .by_marks = LAST(trace->operations)->marked_frame},
                                    &frames);
    if (has_entries && frames.timeline->schedule.repeats > 1 &&
        !(has_enough && is_running_out_of_room(follower))) {
        choose_window_of_laps(follower, stretch, &frames);
        return;
    }
    if (has_enough) {
        if (!has_entries || !choose_unordered_window(follower, stretch, &frames))
            choose_window(follower, stretch, trace, &period);
        return;
    }
    /* Sizes that the data picks look like entry points, until a model shows what they follow. */
    struct follower unordered = *follower;
    struct stretch unordered_stretch = *stretch;
    bool is_unordered = has_entries && choose_unordered_window(&unordered, &unordered_stretch, &frames);
    stretch->is_worth_a_trial = repeats_but_for_sizes(follower, stretch, trace);
    if (is_unordered && !stretch->is_worth_a_trial) {
        *follower = unordered;
        *stretch = unordered_stretch;
    }
}
