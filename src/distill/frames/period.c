#include "distill/frames/frames.h"

index_list sample_read_backs(const struct trace *trace, enum crossing reads)
{
    index_list ends = {0};
    for (size_t i = trace->operations.count, seen = 0, next = 0; i-- > 0;)
        if (reads_back(trace->operations.items[i], reads) && seen++ == next) {
            *APPEND(trace->arena, ends) = i;
            next += 1 + next / 3;
        }
    return ends;
}

struct search {
    const struct trace *trace;
    uint64_t *signatures; /* with the read-backs */
    size_t *launches;     /* before each operation */
    size_t *reads;        /* likewise */
    size_t *matches;
};

/* For each distance, how many signatures back from the last one equal those at that distance (the Z
 * algorithm). */
static void measure_matches(const struct search *search, size_t last)
{
    const uint64_t *back = &search->signatures[last];
    size_t *matches = search->matches;
    for (size_t distance = 1, left = 0, right = 0; distance <= last; distance++) {
        size_t length = distance < right ? min_size(right - distance, matches[distance - left]) : 0;
        while (distance + length <= last && *(back - length) == *(back - distance - length))
            length++;
        matches[distance] = length;
        if (distance + length > right) {
            left = distance;
            right = distance + length;
        }
    }
}

/* Scalars stand in for data only where there is none, or a loop that tunes one would pass for real work. */
static void count_changes(const struct trace *trace, struct period *period)
{
    size_t data_changes = 0, scalar_changes = 0, fed = 0;
    uint64_t last_data = 0, last_scalars = 0;
    for (size_t first = period->start; first + period->length <= period->end; first += period->length) {
        uint64_t data = 0, scalars = 0;
        for (size_t i = first; i < first + period->length; i++) {
            data += hash_uploads(trace->operations.items[i]);
            scalars = hash_number(scalars, hash_scalars(trace->operations.items[i]));
        }
        data_changes += data && last_data && data != last_data;
        scalar_changes += first > period->start && scalars != last_scalars;
        fed += data != 0;
        last_data = data ? data : last_data;
        last_scalars = scalars;
    }
    period->uploads = fed;
    period->changes = fed > 1 ? data_changes : scalar_changes;
}

static struct period period_at(const struct search *search, size_t last, enum crossing reads)
{
    struct period period = {.start = last + 1, .end = last + 1, .reads = reads};
    measure_matches(search, last);
    for (size_t length = 1; 2 * length <= last + 1; length++) {
        size_t covered = length + search->matches[length];
        bool has_launch = search->launches[last + 1] > search->launches[last + 1 - length];
        bool has_read = search->reads[last + 1] > search->reads[last + 1 - length];
        if (has_launch && has_read && covered >= 2 * length && covered > period.end - period.start) {
            period.start = period.end - covered;
            period.length = length;
        }
    }
    while (period.length && period.end < search->trace->operations.count &&
           search->signatures[period.end] == search->signatures[period.end - period.length])
        period.end++;
    return period;
}

static size_t repetitions(const struct period *period)
{
    return (period->end - period->start) / period->length;
}

/* One change may be no more than the weights that came with the first repetition. */
static bool is_fed(const struct period *period)
{
    return period->changes >= 2 || period->changes + 1 == repetitions(period);
}

static bool is_better(const struct period *a, const struct period *b)
{
    if (!b->length)
        return true;
    size_t a_covers = a->end - a->start, b_covers = b->end - b->start;
    size_t shared_end = min_size(a->end, b->end), shared_start = max_size(a->start, b->start);
    bool nested = shared_end > shared_start && 2 * (shared_end - shared_start) > min_size(a_covers, b_covers);
    if (nested)
        return a_covers > b_covers;
    /* Loading can be fed with changing data, too, and the real frames after it with the same. */
    const struct period *later = a->end > b->end ? a : b;
    if (is_fed(a) != is_fed(b) && !(later->uploads >= 3 && repetitions(later) >= 3))
        return is_fed(a);
    return repetitions(later) >= 3 ? later == a : a_covers > b_covers;
}

static void search_with_reads(struct search *search, enum crossing reads, struct period *best)
{
    ENUMERATE (place, operation, search->trace->operations) {
        search->reads[place + 1] = search->reads[place] + reads_back(*operation, reads);
        search->signatures[place] = signature_with_reads(search->trace, *operation, reads);
    }
    index_list ends = sample_read_backs(search->trace, reads);
    /* Two frames that go on after their read-backs repeat only when seen from the very end. */
    if (ends.count)
        *APPEND(search->trace->arena, ends) = search->trace->operations.count - 1;
    EACH (last, ends) {
        struct period period = period_at(search, *last, reads);
        if (!period.length || (period.start == best->start && period.end == best->end))
            continue;
        count_changes(search->trace, &period);
        if (is_better(&period, best))
            *best = period;
    }
}

struct period find_period(const struct trace *trace)
{
    static const enum crossing levels[] = {CROSSING_CALL, CROSSING_WRITE_MAP, CROSSING_SHARED};
    size_t count = trace->operations.count;
    struct search search = {trace, NEW(trace->arena, uint64_t, count), NEW(trace->arena, size_t, count + 1),
                            NEW(trace->arena, size_t, count + 1), NEW(trace->arena, size_t, count)};
    for (size_t i = 0; i < count; i++)
        search.launches[i + 1] =
            search.launches[i] + (trace->operations.items[i]->command.operation == OP_LAUNCH);
    struct period best = {0};
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        search_with_reads(&search, levels[i], &best);
    return best;
}
