/* Whether the app's frames follow a rule. One that the data decides must not pass for that by chance. */
#include "distill/entries/runs.h"

enum { LONGEST_HISTORY = 1 << 22, LONGEST_START = 2, LONGEST_CYCLE = 1 << 16, CONFIRMATIONS = 8 };

static size_t count_operations(const struct timeline *timeline, entry_set set)
{
    size_t count = 0;
    ENUMERATE (index, entry, timeline->entries)
        count += set & ENTRY_FLAG(index) ? entry->runs.length : 0;
    return count;
}

/* The frames that were only watched went on as those before them. False if that cannot be followed. */
static bool fill_gap(struct arena *arena, struct timeline *timeline, size_t operations, size_t period)
{
    size_t lap = 0, covered = 0;
    while (covered < period && lap < timeline->history.count)
        covered += count_operations(timeline, timeline->history.items[timeline->history.count - ++lap]);
    if (!period || covered != period || operations % period ||
        timeline->history.count + operations / period * lap > LONGEST_HISTORY)
        return false;
    for (size_t count = operations / period * lap; count > 0; count--) {
        entry_set again = timeline->history.items[timeline->history.count - lap];
        *APPEND(arena, timeline->history) = again;
    }
    return true;
}

static void find_history(const struct frames *frames, struct timeline *timeline)
{
    struct arena *arena = frames->trace->arena;
    bool is_known = true;
    timeline->numbers = NEW(arena, size_t, frames->count);
    for (size_t frame = 0, watched = first_operation(frames)->watched_before; frame < frames->count;
         frame++) {
        const struct event *last = operation_at(frames->trace, frame_places(frames, frame).end - 1);
        if (last->watched_before > watched)
            is_known &= fill_gap(arena, timeline, last->watched_before - watched, last->watched_period);
        watched = max_size(watched, last->watched_before);
        timeline->numbers[frame] = timeline->history.count;
        *APPEND(arena, timeline->history) = timeline->sets[frame];
    }
    timeline->history.count = is_known ? timeline->history.count : 0;
}

/* The app may have ended in the middle of its last frame. */
static bool repeats(const entry_set *sets, size_t count, size_t period)
{
    for (size_t i = period; i < count; i++)
        if (i + 1 < count ? sets[i] != sets[i - period] : sets[i] & ~sets[i - period])
            return false;
    return true;
}

/* Anything that happens twice has an interval. It takes a third time, or as long a wait before the first. */
static bool is_confirmed(const entry_set *sets, size_t count, size_t period)
{
    bool only_last_differs = period > 1;
    for (size_t i = 1; i + 1 < period; i++)
        only_last_differs &= sets[i] == sets[0];
    if (count >= 3 * period || (only_last_differs && count >= CONFIRMATIONS))
        return true;
    for (size_t i = count - 2 * period; i < period; i++) {
        size_t same = 0;
        for (size_t j = 0; j < period && same < 2; j++)
            same += sets[j] == sets[i];
        if (same < 2)
            return false;
    }
    return count - period >= CONFIRMATIONS;
}

void find_schedule(const struct frames *frames, struct timeline *timeline)
{
    find_history(frames, timeline);
    for (size_t start = 0; start <= LONGEST_START && start < timeline->history.count; start++) {
        const entry_set *sets = timeline->history.items + start;
        size_t count = timeline->history.count - start, period = 1;
        while (2 * period <= count && period <= LONGEST_CYCLE && !repeats(sets, count, period))
            period++;
        if (2 * period <= count && period <= LONGEST_CYCLE && is_confirmed(sets, count, period)) {
            timeline->schedule = (struct schedule){{timeline->history.items, start + period, 0}, period};
            return;
        }
    }
}
