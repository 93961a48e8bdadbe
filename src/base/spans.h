/* Sets of bytes, as spans in rising order that neither overlap nor touch. A set never changes once it is
 * complete, so sets may share their spans. The arena must end the process when it is exhausted. */
#pragma once

#include "base/arena.h"

typedef LIST(struct span) span_set;

/* While building a set: the span must not start before the last one does. An empty span adds nothing. */
void spans_extend(struct arena *arena, span_set *set, struct span span);
span_set spans_of(struct arena *arena, struct span span);
span_set spans_shifted(struct arena *arena, span_set set, size_t offset);
/* Each span grown to whole units, as far as those lie below the limit. */
span_set spans_in_units(struct arena *arena, span_set set, size_t unit, size_t limit);
span_set spans_union(struct arena *arena, span_set a, span_set b);
span_set spans_without(struct arena *arena, span_set set, span_set removed);
span_set spans_common(struct arena *arena, span_set a, span_set b);
bool spans_meet(span_set a, span_set b);
size_t spans_size(span_set set);
/* From the first byte to the last. Empty for an empty set. */
struct span spans_hull(span_set set);
