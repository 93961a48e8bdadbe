/* Runs as the app has marked them. */
#include "distill/entries/runs.h"

#include <string.h>

/* As for a framework's own set-up, or a JIT's. */
enum { UNSETTLED_RUNS = 2 };

static run_list gather_marked_frames(const struct trace *trace)
{
    run_list frames = {0};
    struct table by_number = {0};
    ENUMERATE (place, operation, trace->operations) {
        size_t number = (*operation)->marked_frame;
        if (number && table_get(&by_number, number) == NONE) {
            table_set(&by_number, trace->arena, number, frames.count);
            APPEND(trace->arena, frames);
        }
        if (number)
            *APPEND(trace->arena, frames.items[table_get(&by_number, number)].places) = place;
    }
    return frames;
}

static uint64_t hash_name(const struct runs *runs, const struct run *run)
{
    return hash_bytes(0, bytes_of_text(run_operation(runs, run, 0)->frame_name));
}

static uint64_t hash_run(const struct runs *runs, const struct run *run)
{
    uint64_t hash = hash_name(runs, run);
    for (size_t i = 0; i < run->places.count; i++)
        hash = hash_number(hash, run_operation(runs, run, i)->signature);
    return hash;
}

/* Leaves the run with just the pattern's operations, if it has them all. */
static bool trim_to(const struct runs *runs, const struct run *pattern, struct run *run)
{
    size_t wanted = pattern->places.count, *places = NEW(runs->trace->arena, size_t, wanted);
    for (size_t i = run->places.count; wanted > 0 && i-- > 0;)
        if (run_operation(runs, run, i)->signature == run_operation(runs, pattern, wanted - 1)->signature)
            places[--wanted] = run->places.items[i];
    if (!wanted)
        run->places = (index_list){places, pattern->places.count, 0};
    return !wanted;
}

/* Gives how many came before. */
static size_t count_up(struct arena *arena, struct table *counts, uint64_t key)
{
    size_t count = table_get(counts, key) + 1;
    table_set(counts, arena, key, count);
    return count;
}

bool marks_tell_frames_apart(const struct trace *trace, const struct period *period)
{
    const char *name = NULL;
    size_t in_period = 0;
    ENUMERATE (place, operation, trace->operations) {
        if (!(*operation)->begins_frame)
            continue;
        in_period += place < period->end && place + period->length >= period->end;
        if (in_period > 1 || (name && strcmp(name, (*operation)->frame_name) != 0))
            return true;
        name = (*operation)->frame_name;
    }
    return false;
}

struct runs find_marked_runs(const struct trace *trace, struct entry_search search)
{
    struct arena *arena = trace->arena;
    struct runs runs = {trace, search.reads, .first_kind = NONE};
    run_list frames = gather_marked_frames(trace);
    struct table repeats = {0}, pattern_of_name = {0}, earlier_of_name = {0}, kinds = {0};
    /* A name's pattern is its latest frame that repeats another, or else its latest of all. */
    ENUMERATE (index, frame, frames) {
        uint64_t name = hash_name(&runs, frame);
        size_t pattern = table_get(&pattern_of_name, name);
        bool is_repeat = count_up(arena, &repeats, hash_run(&runs, frame)) > 0;
        if (is_repeat || pattern == NONE || table_get(&repeats, hash_run(&runs, &frames.items[pattern])) == 0)
            table_set(&pattern_of_name, arena, name, index);
    }
    EACH (frame, frames) {
        const struct run *pattern = &frames.items[table_get(&pattern_of_name, hash_name(&runs, frame))];
        bool is_early = count_up(arena, &earlier_of_name, hash_name(&runs, frame)) < UNSETTLED_RUNS;
        if (is_early && frame != pattern && table_get(&repeats, hash_run(&runs, frame)) == 0 &&
            trim_to(&runs, pattern, frame))
            count_up(arena, &repeats, hash_run(&runs, frame));
    }
    /* Of what ran once, nothing tells the inputs from the constants. */
    EACH (frame, frames) {
        uint64_t key = hash_run(&runs, frame);
        if (table_get(&repeats, key) == 0)
            continue;
        if (table_get(&kinds, key) == NONE)
            table_set(&kinds, arena, key, runs.kind_count++);
        *APPEND(arena, runs.list) = (struct run){table_get(&kinds, key), frame->places};
    }
    return runs;
}
