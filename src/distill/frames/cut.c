#include "distill/frames/frames.h"

static bool is_fed(const struct trace *trace, const struct period *period, size_t place)
{
    const struct event *operation = operation_at(trace, place),
                       *earlier = operation_at(trace, place - period->length);
    return takes_upload(operation) || hash_scalars(operation) != hash_scalars(earlier);
}

/* A frame most likely begins after a read-back, and no later than the next operation that is fed by the host.
 * Positions are counted from the period's start. */
static bool *find_likely_cuts(const struct trace *trace, const struct period *period)
{
    size_t length = period->length, second = period->start + length;
    bool *likely = NEW(trace->arena, bool, length), any_fed = false;
    for (size_t position = 0; position < length; position++)
        any_fed |= is_fed(trace, period, second + position);
    for (size_t read = 0; read < length; read++) {
        if (!reads_back(operation_at(trace, second + read), period->reads))
            continue;
        size_t distance = 1;
        while (!is_fed(trace, period, second + (read + distance) % length) &&
               !reads_back(operation_at(trace, second + (read + distance) % length), period->reads))
            distance++;
        if (any_fed && !is_fed(trace, period, second + (read + distance) % length))
            continue;
        for (; distance > 0; distance--)
            likely[(read + distance) % length] = true;
    }
    return likely;
}

/* The position in the cycle with which the app's frames begin. */
static size_t choose_cut(const struct trace *trace, const struct period *period)
{
    size_t at_end = (period->end - period->start) % period->length;
    struct table first_place = {0};
    for (size_t place = period->start + period->length; place-- > 0;)
        table_set(&first_place, trace->arena, operation_at(trace, place)->signature, place);
    bool *likely = find_likely_cuts(trace, period), began_earlier = false;
    size_t earliest = NONE, earliest_place = NONE;
    for (size_t position = 0; position < period->length; position++) {
        size_t place = table_get(&first_place, operation_at(trace, period->start + position)->signature);
        began_earlier |= place < period->start;
        if (likely[position] && place < earliest_place) {
            earliest = position;
            earliest_place = place;
        }
    }
    bool ran_to_exit = trace->ending == ENDING_EXIT && period->end == trace->operations.count;
    /* Where only scalars feed a frame, a first frame of another kind may end as the others do. */
    began_earlier |= period->uploads <= 1 && period->changes && !likely[0];
    if (!began_earlier || earliest == NONE || (ran_to_exit && at_end == 0))
        return 0;
    return ran_to_exit && likely[at_end] ? at_end : earliest;
}

/* For each operation from the first, which others name its allocations next, within a period, and where. */
static uint64_t *hash_next_uses(const struct trace *trace, const struct period *period, size_t first)
{
    struct use {
        size_t place, cursor;
    } *next_uses = NEW(trace->arena, struct use, trace->objects.allocations.count);
    size_t end = max_size(first, min_size(period->end, first + 3 * period->length));
    uint64_t *hashes = NEW(trace->arena, uint64_t, end - first);
    for (size_t place = end; place-- > first;) {
        EACH_VIEW (view, &operation_at(trace, place)->command) {
            struct use next = next_uses[trace_view(trace, view)->allocation];
            bool is_near = next.place > place && next.place - place <= period->length;
            hashes[place - first] = hash_number(hashes[place - first],
                                                is_near ? hash_number(next.place - place, next.cursor) : 0);
        }
        EACH_VIEW (view, &operation_at(trace, place)->command)
            next_uses[trace_view(trace, view)->allocation] = (struct use){place, view_cursor};
    }
    return hashes;
}

static bool has_steady_scalars(const struct trace *trace, const struct period *period, size_t place)
{
    size_t count = 0;
    for (size_t later = place + period->length; later < period->end; later += period->length, count++)
        if (hash_scalars(operation_at(trace, later)) != hash_scalars(operation_at(trace, place)))
            return false;
    return count > 0;
}

/* The set-up may end with commands like those that end a frame, and so seem to begin the first. Their
 * scalars, or where their results go, give them away. Nothing feeds them, so the cycle can as well be cut
 * after them. */
static size_t count_look_alikes(const struct trace *trace, const struct period *period, size_t first)
{
    size_t length = period->length, count = 0;
    size_t most = trace->ending == ENDING_EXIT ? (period->end - first) % length : length;
    const uint64_t *next_uses = hash_next_uses(trace, period, first);
    for (size_t place = first; place < first + most && place + 2 * length < period->end; place++) {
        const struct event *operation = operation_at(trace, place),
                           *next = operation_at(trace, place + length);
        if (takes_upload(next) || reads_back(next, period->reads) ||
            !has_steady_scalars(trace, period, place + length))
            break;
        if (hash_scalars(operation) != hash_scalars(next) ||
            next_uses[place - first] != next_uses[place - first + length])
            count = place + 1 - first;
    }
    return count;
}

size_t find_cut(const struct trace *trace, const struct period *period)
{
    for (size_t place = period->start; place < period->start + period->length; place++)
        if (operation_at(trace, place)->begins_frame)
            return place;
    size_t first = period->start + choose_cut(trace, period);
    return first + count_look_alikes(trace, period, first);
}
