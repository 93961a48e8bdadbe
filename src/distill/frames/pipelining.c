/* An app may start on frame N+1, say with a kernel that prepares its input, before it has finished frame N.
 * Such work is moved down to the frame whose read-back needs it. No two operations that share an allocation
 * swap. */
#include "distill/frames/frames.h"

static size_t *filled(struct arena *arena, size_t count, size_t value)
{
    size_t *values = NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

/* For each operation, the first that reads back and depends on it. An upload that is replaced before then is
 * not early, but feeds state, and gets NONE. */
static size_t *find_needs(const struct trace *trace, enum crossing reads)
{
    size_t roots = trace->objects.allocations.count;
    size_t *needs = NEW(trace->arena, size_t, trace->operations.count);
    size_t *root_needs = filled(trace->arena, roots, NONE), *next_upload = filled(trace->arena, roots, NONE);
    for (size_t i = trace->operations.count; i-- > 0;) {
        const struct event *operation = trace->operations.items[i];
        size_t need = reads_back(operation, reads) ? i : NONE;
        EACH_VIEW (view, &operation->command)
            need = min_size(need, root_needs[trace_view(trace, view)->allocation]);
        EACH_VIEW (view, &operation->command)
            root_needs[trace_view(trace, view)->allocation] = need;
        EACH (write, operation->before) {
            size_t *next = &next_upload[trace_view(trace, (*write)->command.target.view)->allocation];
            if (is_unchanged(*write))
                continue;
            need = *next > i && *next <= need ? NONE : need;
            *next = i;
        }
        needs[i] = need;
    }
    return needs;
}

event_list undo_pipelining(const struct trace *trace, const struct period *period)
{
    size_t count = trace->operations.count;
    struct event **operations = trace->operations.items;
    struct table fed_signatures = {0};
    for (size_t i = period->end - period->length; i < period->end; i++)
        if (takes_upload(operations[i]))
            table_set(&fed_signatures, trace->arena, operations[i]->signature, 0);
    size_t *needs = find_needs(trace, period->reads), *previous_read = NEW(trace->arena, size_t, count);
    for (size_t i = 1; i < count; i++)
        previous_read[i] = reads_back(operations[i - 1], period->reads) ? i - 1 : previous_read[i - 1];

    /* Operation i has place 2i, and 2i + 1 is right behind it. */
    struct placed_event *order = NEW(trace->arena, struct placed_event, count);
    size_t *root_places = NEW(trace->arena, size_t, trace->objects.allocations.count), moved_in_period = 0;
    for (size_t i = 0; i < count; i++) {
        size_t place = 2 * i;
        if (needs[i] != NONE && previous_read[needs[i]] > i && takes_upload(operations[i]) &&
            table_get(&fed_signatures, operations[i]->signature) != NONE) {
            size_t last = previous_read[needs[i]];
            while (last + 1 < needs[i] && !takes_upload(operations[last + 1]) && needs[last + 1] > needs[i])
                last++; /* what the earlier frame does after its read-back */
            place = 2 * last + 1;
            moved_in_period += i >= period->start && i < period->end;
        }
        EACH_VIEW (view, &operations[i]->command)
            place = max_size(place, root_places[trace_view(trace, view)->allocation]);
        EACH_VIEW (view, &operations[i]->command)
            root_places[trace_view(trace, view)->allocation] = place;
        order[i] = (struct placed_event){place, i, operations[i]};
    }
    if (2 * moved_in_period < (period->end - period->start) / period->length)
        return (event_list){0};
    return sort_events(trace->arena, order, count);
}
