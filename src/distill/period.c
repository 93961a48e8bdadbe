#include "distill/period.h"

static bool counts_as_read(const struct event *transfer, enum crossing reads)
{
    return transfer->command.operation == OP_READ && transfer->crossing <= reads;
}

bool reads_back(const struct event *operation, enum crossing reads)
{
    EACH (transfer, operation->after)
        if (counts_as_read(*transfer, reads))
            return true;
    return false;
}

bool takes_upload(const struct event *operation)
{
    return hash_uploads(operation) != 0;
}

uint64_t hash_uploads(const struct event *operation)
{
    uint64_t hash = 0;
    EACH (write, operation->before)
        hash += is_unchanged(*write) ? 0 : HASH_OBJECT(0, (*write)->data.data);
    return hash;
}

uint64_t hash_scalars(const struct event *operation)
{
    uint64_t hash = 0;
    if (operation->command.operation == OP_LAUNCH)
        EACH (argument, operation->command.launch.arguments)
            hash = argument->kind == ARGUMENT_SCALAR ? HASH_OBJECT(hash, argument->scalar.data) : hash;
    return hash;
}

index_list choose_anchors(const struct trace *trace, enum crossing reads)
{
    index_list anchors = {0};
    for (size_t i = trace->operations.count, seen = 0, next = 0; i-- > 0;)
        if (reads_back(trace->operations.items[i], reads) && seen++ == next) {
            *APPEND(trace->arena, anchors) = i;
            next += 1 + next / 3;
        }
    return anchors;
}

struct search {
    const struct trace *trace;
    uint64_t *tokens; /* with the read-backs */
    size_t *launches; /* before each operation */
    size_t *reads;    /* likewise */
    size_t *matches;
};

/* For each distance, how many tokens back from the anchor equal those at that distance (the Z algorithm). */
static void measure_matches(const struct search *search, size_t anchor)
{
    const uint64_t *back = &search->tokens[anchor];
    size_t *matches = search->matches;
    for (size_t distance = 1, left = 0, right = 0; distance <= anchor; distance++) {
        size_t length = distance < right ? min_size(right - distance, matches[distance - left]) : 0;
        while (distance + length <= anchor && *(back - length) == *(back - distance - length))
            length++;
        matches[distance] = length;
        if (distance + length > right) {
            left = distance;
            right = distance + length;
        }
    }
}

/* Scalars stand in for data only where there is none, or a loop that tunes one would pass for real work. */
static size_t count_changes(const struct trace *trace, const struct period *period)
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
    return fed > 1 ? data_changes : scalar_changes;
}

static struct period period_at(const struct search *search, size_t anchor, enum crossing reads)
{
    struct period period = {.start = anchor + 1, .end = anchor + 1, .reads = reads};
    measure_matches(search, anchor);
    for (size_t length = 1; 2 * length <= anchor + 1; length++) {
        size_t covered = length + search->matches[length];
        bool has_launch = search->launches[anchor + 1] > search->launches[anchor + 1 - length];
        bool has_read = search->reads[anchor + 1] > search->reads[anchor + 1 - length];
        if (has_launch && has_read && covered >= 2 * length && covered > period.end - period.start) {
            period.start = period.end - covered;
            period.length = length;
        }
    }
    while (period.length && period.end < search->trace->operations.count &&
           search->tokens[period.end] == search->tokens[period.end - period.length])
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
    if (is_fed(a) != is_fed(b))
        return is_fed(a);
    const struct period *later = a->end > b->end ? a : b;
    return repetitions(later) >= 3 ? later == a : a_covers > b_covers;
}

static void search_with_reads(struct search *search, enum crossing reads, struct period *best)
{
    EACH (operation, search->trace->operations) {
        size_t place = INDEX_IN(search->trace->operations, operation);
        uint64_t *token = &search->tokens[place];
        search->reads[place + 1] = search->reads[place] + reads_back(*operation, reads);
        *token = (*operation)->token;
        EACH (transfer, (*operation)->after)
            *token += counts_as_read(*transfer, reads) ? hash_number(0, (*transfer)->data.size) : 0;
    }
    index_list anchors = choose_anchors(search->trace, reads);
    /* Two frames that go on after their read-backs repeat only when seen from the very end. */
    if (anchors.count)
        *APPEND(search->trace->arena, anchors) = search->trace->operations.count - 1;
    EACH (anchor, anchors) {
        struct period period = period_at(search, *anchor, reads);
        if (!period.length || (period.start == best->start && period.end == best->end))
            continue;
        period.changes = count_changes(search->trace, &period);
        if (is_better(&period, best))
            *best = period;
    }
}

static struct period search_period(const struct trace *trace)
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

struct period find_period(struct trace *trace)
{
    struct period period = search_period(trace);
    if (untangle_threads(trace, &period))
        period = search_period(trace);
    event_list as_run = trace->operations;
    if (!period.length || !undo_pipelining(trace, &period))
        return period;
    /* A pipeline has a prologue, which its frames now take in. Otherwise the app's own order was as good. */
    struct period unpipelined = search_period(trace);
    if (unpipelined.length == period.length && unpipelined.start < period.start &&
        unpipelined.end + period.length > period.end)
        return unpipelined;
    trace->operations = as_run;
    return period;
}
