#include "base/spans.h"

void spans_extend(struct arena *arena, span_set *set, struct span span)
{
    if (span.start >= span.end)
        return;
    if (set->count && span.start <= LAST(*set).end)
        LAST(*set).end = max_size(LAST(*set).end, span.end);
    else
        *APPEND(arena, *set) = span;
}

span_set spans_of(struct arena *arena, struct span span)
{
    span_set set = {0};
    spans_extend(arena, &set, span);
    return set;
}

span_set spans_shifted(struct arena *arena, span_set set, size_t offset)
{
    if (offset == 0)
        return set;
    span_set shifted = {0};
    EACH (span, set)
        spans_extend(arena, &shifted, (struct span){span->start + offset, span->end + offset});
    return shifted;
}

span_set spans_in_units(struct arena *arena, span_set set, size_t unit, size_t limit)
{
    span_set grown = {0};
    EACH (span, set)
        spans_extend(arena, &grown,
                     (struct span){span->start / unit * unit,
                                   min_size(round_up(span->end, unit), limit / unit * unit)});
    return grown;
}

span_set spans_union(struct arena *arena, span_set a, span_set b)
{
    if (a.count == 0 || b.count == 0)
        return a.count ? a : b;
    span_set both = {0};
    for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
        bool from_a = j == b.count || (i < a.count && a.items[i].start <= b.items[j].start);
        spans_extend(arena, &both, from_a ? a.items[i++] : b.items[j++]);
    }
    return both;
}

span_set spans_without(struct arena *arena, span_set set, span_set removed)
{
    if (!spans_meet(set, removed))
        return set;
    span_set rest = {0};
    size_t first = 0;
    EACH (span, set) {
        size_t start = span->start;
        while (first < removed.count && removed.items[first].end <= start)
            first++;
        for (size_t i = first; i < removed.count && removed.items[i].start < span->end; i++) {
            spans_extend(arena, &rest, (struct span){start, removed.items[i].start});
            start = removed.items[i].end;
        }
        spans_extend(arena, &rest, (struct span){start, span->end});
    }
    return rest;
}

span_set spans_common(struct arena *arena, span_set a, span_set b)
{
    return spans_without(arena, a, spans_without(arena, a, b));
}

bool spans_meet(span_set a, span_set b)
{
    for (size_t i = 0, j = 0; i < a.count && j < b.count; a.items[i].end <= b.items[j].end ? i++ : j++)
        if (spans_overlap(a.items[i], b.items[j]))
            return true;
    return false;
}

size_t spans_size(span_set set)
{
    size_t size = 0;
    EACH (span, set)
        size += span_size(*span);
    return size;
}

struct span spans_hull(span_set set)
{
    return set.count ? (struct span){set.items[0].start, LAST(set).end} : (struct span){0};
}
