#include "distill/frames/frames.h"

/* The frames found so far. */
struct matches {
    size_t length;
    place_lists places;
};

static size_t *consecutive(struct arena *arena, size_t first, size_t length)
{
    size_t *places = NEW(arena, size_t, length);
    for (size_t i = 0; i < length; i++)
        places[i] = first + i;
    return places;
}

/* Finds the frame's operations before a place, with any others between: trial launches, lazy set-up. */
static size_t *match_backwards(const struct trace *trace, const size_t *pattern, size_t length, size_t end,
                               enum crossing reads)
{
    size_t *places = NEW(trace->arena, size_t, length);
    for (size_t position = length; position-- > 0;) {
        const struct event *wanted = operation_at(trace, pattern[position]);
        bool must_read = reads_back(wanted, reads);
        do {
            if (end-- == 0)
                return NULL;
        } while (operation_at(trace, end)->signature != wanted->signature ||
                 (must_read && !reads_back(operation_at(trace, end), reads)));
        places[position] = end;
    }
    return places;
}

static void add_early_frames(const struct trace *trace, enum crossing reads, struct matches *frames)
{
    place_lists early = {0}, all = {0};
    const size_t *pattern = frames->places.items[0];
    for (size_t end = pattern[0], *places;
         (places = match_backwards(trace, pattern, frames->length, end, reads)); end = places[0])
        *APPEND(trace->arena, early) = places;
    for (size_t i = early.count; i-- > 0;)
        *APPEND(trace->arena, all) = early.items[i];
    EACH (places, frames->places)
        *APPEND(trace->arena, all) = *places;
    frames->places = all;
}

/* An app's last frame may read back more than the others did, or less of what it only mapped to write to. */
static bool is_last_frame(const struct trace *trace, size_t first, size_t length)
{
    bool reads = false;
    for (size_t place = first; place < first + length; place++) {
        if (place >= trace->operations.count ||
            operation_at(trace, place)->signature != operation_at(trace, place - length)->signature)
            return false;
        reads |= reads_back(operation_at(trace, place), CROSSING_SHARED);
    }
    return reads && trace->ending == ENDING_EXIT;
}

static size_t count_uploaded_bytes(const struct trace *trace, const struct matches *frames, size_t frame)
{
    size_t size = 0;
    for (size_t position = 0; position < frames->length; position++)
        EACH (write, operation_at(trace, frames->places.items[frame][position])->before)
            size += (*write)->data.size;
    return size;
}

/* The end of a file makes a shorter last frame, which is no guide to the others. */
static bool ends_short(const struct trace *trace, const struct matches *frames)
{
    size_t count = frames->places.count;
    if (count < 3 || trace->ending != ENDING_EXIT)
        return false;
    size_t last = count_uploaded_bytes(trace, frames, count - 1);
    for (size_t frame = 0; frame + 1 < count; frame++)
        if (count_uploaded_bytes(trace, frames, frame) <= last)
            return false;
    return true;
}

static void cut_period(const struct trace *trace, const struct period *period, struct matches *frames)
{
    size_t first = find_cut(trace, period);
    frames->length = period->length;
    for (; first + period->length <= period->end || is_last_frame(trace, first, period->length);
         first += period->length)
        *APPEND(trace->arena, frames->places) = consecutive(trace->arena, first, period->length);
    /* A recording that was cut may have a count without its results. */
    frames->places.count -= ends_short(trace, frames) ||
                            (trace->sizes_vary && trace->ending != ENDING_EXIT && frames->places.count > 2);
    add_early_frames(trace, period->reads, frames);
}

static size_t last_read_before(const struct trace *trace, size_t end, const struct event *like)
{
    while (end-- > 0)
        if (reads_back(operation_at(trace, end), CROSSING_SHARED) &&
            (!like || operation_at(trace, end)->signature == like->signature))
            return end;
    return NONE;
}

static bool has_launch(const struct trace *trace, size_t first, size_t end)
{
    for (; first < end; first++)
        if (operation_at(trace, first)->command.operation == OP_LAUNCH)
            return true;
    return false;
}

static uint64_t hash_results(const struct trace *trace, size_t first, size_t length)
{
    uint64_t hash = 0;
    for (size_t place = first; place < first + length; place++)
        EACH (transfer, operation_at(trace, place)->after)
            hash += HASH_OBJECT(0, (*transfer)->data.data);
    return hash;
}

/* A framework's first frame may try a layer twice, or many times with the same result, and then go on. */
static bool is_trial(const struct trace *trace, const struct period *period, size_t last_read)
{
    size_t covered = period->end - period->start;
    if (last_read < period->end || trace->operations.count <= 2 * covered)
        return false;
    for (size_t first = period->start; first + period->length <= period->end; first += period->length)
        if (hash_results(trace, first, period->length) != hash_results(trace, period->start, period->length))
            return covered < 3 * period->length;
    return true;
}

/* Two frames, of which the first did more, do not repeat exactly. */
static bool find_second_frame(const struct trace *trace, size_t last_read, struct matches *frames)
{
    size_t first_read = last_read_before(trace, last_read, operation_at(trace, last_read));
    if (first_read == NONE || !has_launch(trace, first_read + 1, last_read + 1))
        return false;
    struct matches found = {.length = last_read - first_read};
    *APPEND(trace->arena, found.places) = consecutive(trace->arena, first_read + 1, found.length);
    add_early_frames(trace, CROSSING_CALL, &found);
    if (found.places.count > 1)
        *frames = found;
    return found.places.count > 1;
}

/* One kernel whose results are read again and again, but never by the same commands. */
static thneed_status check_not_aperiodic(const struct trace *trace)
{
    enum { SUSPICIOUS_COUNT = 3 };
    struct table counts = {0};
    EACH (item, trace->operations) {
        if ((*item)->command.operation != OP_LAUNCH || !reads_back(*item, CROSSING_CALL))
            continue;
        const struct launch *launch = &(*item)->command.launch;
        uint64_t key = hash_bytes(0, bytes_of_text(launch->kernel));
        size_t count = table_get(&counts, key) == NONE ? 1 : table_get(&counts, key) + 1;
        table_set(&counts, trace->arena, key, count);
        if (count > SUSPICIOUS_COUNT)
            return FAIL(
                THNEED_ERROR_UNSUPPORTED,
                "the app's frames never repeat: it reads the results of %s again and again, but each "
                "time after other launches or with other sizes. Try input of one size, or marking each "
                "kind of frame with thneed_marks.h",
                launch->kernel);
    }
    return THNEED_OK;
}

/* What the app did before it had its first input is set-up. */
static void guess_only_frame(const struct trace *trace, size_t end, struct matches *frames)
{
    size_t first_input = NONE, first = 0;
    EACH (upload, trace->uploads)
        if (is_guessed_input(*upload))
            first_input = min_size(first_input, (*upload)->issued);
    while (first_input != NONE && first + 1 < end && operation_at(trace, first)->issued < first_input &&
           !reads_back(operation_at(trace, first), CROSSING_CALL) &&
           !scalars_differ_in_second_run(operation_at(trace, first)))
        first++;
    first = has_launch(trace, first, end) ? first : 0;
    *frames = (struct matches){.length = end - first};
    *APPEND(trace->arena, frames->places) = consecutive(trace->arena, first, frames->length);
}

static thneed_status find_places(const struct trace *trace, const struct period *period,
                                 struct matches *frames)
{
    *frames = (struct matches){0};
    size_t last_read = last_read_before(trace, trace->operations.count, NULL);
    if (period->length && !is_trial(trace, period, last_read)) {
        cut_period(trace, period, frames);
        return THNEED_OK;
    }
    if (trace->ending == ENDING_LIMIT)
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "the journal reached its size limit before a frame repeated. Try "
                    "a larger THNEED_JOURNAL_LIMIT");
    if (trace->ending == ENDING_FAILURE)
        return FAIL(THNEED_ERROR_IO, "the journal was cut short before a frame repeated");
    if (!has_launch(trace, 0, trace->operations.count))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the app launched no kernel. Try its setting for OpenCL: "
                                              "frameworks fall back to their own CPU code in silence");
    if (last_read == NONE || !has_launch(trace, 0, last_read + 1))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the app never read a kernel's results back. Try a run in "
                                              "which it saves or shows them");
    TRY(check_not_aperiodic(trace));
    /* What a killed app did after its last read-back may be the start of a second frame. */
    if (!find_second_frame(trace, last_read, frames))
        guess_only_frame(trace, trace->ending == ENDING_EXIT ? trace->operations.count : last_read + 1,
                         frames);
    return THNEED_OK;
}

thneed_status find_frames(const struct trace *trace, const struct period *period, struct frames *frames)
{
    struct matches found;
    TRY(find_places(trace, period, &found));
    *frames = frames_at(trace, found.places, found.length);
    return THNEED_OK;
}
