#include "tools/compare/compare.h"

#include <math.h>
#include <string.h>

enum { MAX_INTERLEAVED = 8, MAX_CANDIDATES = 256, SAMPLE_SIZE = 16 << 10 };

/* Unrelated tensors are about 1 apart. */
static const double MAX_RELATIVE_ERROR = 0.5;

struct keeper {
    struct arena *arena;
    const thneed_model *model;
    kept_list *kept;
};

static thneed_status keep(void *data, const struct tensor_value *value)
{
    const struct keeper *keeper = data;
    size_t size = value->bytes.size, start = keeper->model->views.items[value->tensor->view].offset;
    span_set places = spans_shifted(keeper->arena, value->written, 0 - start);
    DETACH(keeper->arena, places);
    *APPEND(keeper->arena, *keeper->kept) =
        (struct kept_tensor){value->tensor, value->tensor->launch, spans_hull(value->written), places,
                             .bytes = {arena_copy(keeper->arena, value->bytes.data, size), size, size}};
    return THNEED_OK;
}

thneed_status keep_tensors(struct arena *arena, const thneed_model *model, struct tensor_reader *reader,
                           kept_list *kept)
{
    *kept = (kept_list){0};
    return tensor_reader_run(reader, keep, &(struct keeper){arena, model, kept});
}

static struct bytes bytes_of(const struct kept_tensor *kept, size_t limit)
{
    return (struct bytes){kept->bytes.items, min_size(kept->bytes.count, limit)};
}

/* A binary alone may not tell its types. */
static thneed_type common_type(const struct kept_tensor *a, const struct kept_tensor *b)
{
    return a->tensor->type ? a->tensor->type : b->tensor->type;
}

static struct pair make_pair(const struct kept_tensor *a, const struct kept_tensor *b, double tolerance)
{
    thneed_type type = common_type(a, b);
    return (struct pair){a, b, type, compare_elements(type, bytes_of(b, NONE), bytes_of(a, NONE), tolerance)};
}

/* wanted is a part of the tensor's places. */
static struct bytes bytes_at(struct arena *arena, const struct kept_tensor *kept, span_set wanted)
{
    uint8_t *bytes = NEW(arena, uint8_t, spans_size(wanted));
    const struct span *holder = kept->places.items;
    size_t passed = 0, size = 0;
    EACH (span, wanted) {
        for (; holder->end <= span->start; holder++)
            passed += span_size(*holder);
        memcpy(bytes + size, kept->bytes.items + passed + span->start - holder->start, span_size(*span));
        size += span_size(*span);
    }
    return (struct bytes){bytes, size};
}

/* Where the data decide what is written, equal values in other places differ. */
static struct pair pair_by_places(struct arena *arena, const struct kept_tensor *a,
                                  const struct kept_tensor *b, double tolerance)
{
    span_set common = spans_without(arena, a->places, spans_without(arena, a->places, b->places));
    struct pair pair = {a, b, .type = common_type(a, b)};
    struct difference *difference = &pair.difference;
    *difference =
        compare_elements(pair.type, bytes_at(arena, b, common), bytes_at(arena, a, common), tolerance);
    size_t lone = (a->bytes.count + b->bytes.count - 2 * spans_size(common)) / thneed_type_size(pair.type);
    if (lone) {
        *difference = (struct difference){difference->count + lone, difference->differing + lone,
                                          difference->beyond + lone, .first = NONE};
        difference->largest = difference->relative = INFINITY;
    }
    return pair;
}

static bool are_alike(kept_list a, kept_list b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++) {
        const struct tensor *one = a.items[i].tensor, *other = b.items[i].tensor;
        if (one->launch != other->launch || (one->type && other->type && one->type != other->type) ||
            (!one->uncertain.count && !other->uncertain.count &&
             a.items[i].bytes.count != b.items[i].bytes.count))
            return false;
    }
    return a.count == b.count;
}

static void append_bytes(struct arena *arena, struct kept_tensor *whole, const struct kept_tensor *slice)
{
    size_t size = whole->bytes.count + slice->bytes.count;
    if (size > whole->bytes.capacity) {
        whole->bytes.capacity = 2 * size;
        whole->bytes.items = memcpy(NEW(arena, uint8_t, 2 * size), whole->bytes.items, whole->bytes.count);
    }
    memcpy(whole->bytes.items + whole->bytes.count, slice->bytes.items, slice->bytes.count);
    whole->bytes.count = size;
    whole->hull.end = slice->hull.end;
    whole->last_launch = slice->last_launch;
}

/* One model may write in one launch what the other writes slice by slice. */
static kept_list join_slices(struct arena *arena, kept_list tensors)
{
    kept_list joined = {0};
    EACH (slice, tensors) {
        struct kept_tensor *whole = NULL;
        for (size_t back = 1; !whole && back <= min_size(joined.count, MAX_INTERLEAVED); back++) {
            struct kept_tensor *earlier = &joined.items[joined.count - back];
            if (earlier->tensor->view == slice->tensor->view && earlier->hull.end == slice->hull.start)
                whole = earlier;
        }
        if (whole)
            append_bytes(arena, whole, slice);
        else if (slice->bytes.count)
            *APPEND(arena, joined) = *slice;
    }
    return joined;
}

static size_t find_nearest(kept_list candidates, const bool *is_taken, size_t first,
                           const struct kept_tensor *wanted)
{
    size_t nearest = NONE;
    double least = MAX_RELATIVE_ERROR;
    for (size_t i = first, tried = 0; i < candidates.count && tried < MAX_CANDIDATES; i++) {
        const struct kept_tensor *candidate = &candidates.items[i];
        if (is_taken[i] || candidate->bytes.count != wanted->bytes.count)
            continue;
        tried++;
        double error = compare_elements(common_type(candidate, wanted), bytes_of(wanted, SAMPLE_SIZE),
                                        bytes_of(candidate, SAMPLE_SIZE), 0)
                           .relative;
        if (error < least) {
            least = error;
            nearest = i;
        }
    }
    return nearest;
}

static void pair_by_values(struct arena *arena, kept_list a, kept_list b, bool outputs_differ,
                           double tolerance, struct pairing *pairing)
{
    struct table by_content = {0};
    for (size_t i = a.count; i-- > 0;)
        table_set(&by_content, arena, hash_bytes(0, bytes_of(&a.items[i], NONE)), i);
    /* A tensor resembles its own next step, so it goes only with an equal or with the one nearest to it. */
    bool *is_taken = NEW(arena, bool, a.count), *has_equal = NEW(arena, bool, b.count);
    size_t *equals = NEW(arena, size_t, b.count), next = 0;
    for (size_t i = 0; i < b.count; i++) {
        equals[i] = table_get(&by_content, hash_bytes(0, bytes_of(&b.items[i], NONE)));
        if (equals[i] != NONE)
            is_taken[equals[i]] = has_equal[i] = true;
    }
    ENUMERATE (index, wanted, b) {
        size_t found = equals[index];
        size_t near = found == NONE && outputs_differ ? find_nearest(a, is_taken, next, wanted) : NONE;
        size_t rival = near == NONE ? NONE : find_nearest(b, has_equal, index, &a.items[near]);
        if (near != NONE && (rival == index || rival == NONE))
            found = near;
        next = found == NONE ? next : found + 1;
        *APPEND(arena, pairing->pairs) = found == NONE
                                             ? (struct pair){.b = wanted, .type = wanted->tensor->type}
                                             : make_pair(&a.items[found], wanted, tolerance);
    }
}

struct pairing pair_tensors(struct arena *arena, kept_list a, kept_list b, bool outputs_differ,
                            double tolerance)
{
    struct pairing pairing = {.is_by_values = !are_alike(a, b)};
    if (pairing.is_by_values)
        pair_by_values(arena, join_slices(arena, a), join_slices(arena, b), outputs_differ, tolerance,
                       &pairing);
    for (size_t i = 0; !pairing.is_by_values && i < a.count; i++)
        *APPEND(arena, pairing.pairs) =
            a.items[i].tensor->uncertain.count || b.items[i].tensor->uncertain.count
                ? pair_by_places(arena, &a.items[i], &b.items[i], tolerance)
                : make_pair(&a.items[i], &b.items[i], tolerance);
    return pairing;
}
