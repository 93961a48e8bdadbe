#include "distill/entries/runs.h"

#include <stdlib.h>

enum crossing choose_reads(const struct trace *trace, const struct period *period)
{
    if (period->length)
        return period->reads;
    for (size_t place = trace->operations.count / 2; place < trace->operations.count; place++)
        if (reads_back(operation_at(trace, place), CROSSING_CALL))
            return CROSSING_CALL;
    return CROSSING_SHARED;
}

static piece_list cut(const struct trace *trace, enum crossing reads)
{
    struct arena *arena = trace->arena;
    piece_list pieces = {0}, open = {0};
    struct table open_by_thread = {0};
    ENUMERATE (place, item, trace->operations) {
        if (table_get(&open_by_thread, (*item)->thread) == NONE) {
            table_set(&open_by_thread, arena, (*item)->thread, open.count);
            APPEND(arena, open);
        }
        struct piece_of_work *piece = &open.items[table_get(&open_by_thread, (*item)->thread)];
        if (takes_upload(*item) && !piece->is_fed && piece->places.count) {
            *APPEND(arena, pieces) = *piece;
            *piece = (struct piece_of_work){0};
        }
        *APPEND(arena, piece->places) = place;
        piece->key = hash_number(piece->key, signature_with_reads(trace, *item, reads));
        piece->is_fed |= takes_upload(*item);
        piece->reads = reads_back(*item, reads);
        if (piece->reads) {
            *APPEND(arena, pieces) = *piece;
            *piece = (struct piece_of_work){0};
        }
    }
    EACH (piece, open)
        if (piece->places.count)
            *APPEND(arena, pieces) = *piece;
    return pieces;
}

static size_t count_of(const struct table *counts, uint64_t key)
{
    return table_get(counts, key) == NONE ? 0 : table_get(counts, key);
}

static void count(struct arena *arena, struct table *counts, uint64_t key)
{
    table_set(counts, arena, key, count_of(counts, key) + 1);
}

#define EACH_UPLOAD(upload, id, trace, piece)                                                                \
    ENUMERATE (id##_index, id##_place, (piece)->places)                                                      \
        EACH (upload, operation_at(trace, *id##_place)->before)                                              \
            for (uint64_t id = hash_number(hash_number((piece)->key, id##_index), (*upload)->data.size),     \
                          id##_once = !is_unchanged(*upload);                                                \
                 id##_once; id##_once = 0)

/* The same bytes, uploaded now and then, are a reset. */
static void tell_apart_by_uploads(const struct trace *trace, piece_list *pieces)
{
    struct table counts = {0};
    EACH (piece, *pieces) {
        count(trace->arena, &counts, piece->key);
        EACH_UPLOAD(upload, id, trace, piece)
        {
            count(trace->arena, &counts, id);
            count(trace->arena, &counts, HASH_OBJECT(id, (*upload)->data.data));
        }
    }
    EACH (piece, *pieces) {
        uint64_t marks = 0;
        EACH_UPLOAD(upload, id, trace, piece)
        {
            uint64_t with_bytes = HASH_OBJECT(id, (*upload)->data.data);
            size_t same = count_of(&counts, with_bytes), others = count_of(&counts, id) - same;
            bool is_rare = same >= 2 && 2 * same <= count_of(&counts, piece->key) + 1;
            marks += is_rare && others % count_of(&counts, piece->key) == 0 ? with_bytes : 0;
        }
        piece->key += marks;
    }
}

static void tell_apart_by_objects(const struct trace *trace, piece_list *pieces)
{
    enum { LASTING_USES = 3 };
    size_t roots = trace->objects.allocations.count;
    size_t *uses = NEW(trace->arena, size_t, roots), *last_user = NEW(trace->arena, size_t, roots);
    ENUMERATE (index, piece, *pieces)
        EACH (place, piece->places)
            EACH_VIEW (view, &operation_at(trace, *place)->command) {
                size_t root = trace_view(trace, view)->allocation;
                uses[root] += last_user[root] != index + 1;
                last_user[root] = index + 1;
            }
    EACH (piece, *pieces)
        EACH (place, piece->places)
            EACH_VIEW (index, &operation_at(trace, *place)->command) {
                const struct view *view = trace_view(trace, index);
                if (uses[view->allocation] >= LASTING_USES)
                    piece->key = hash_number(hash_number(piece->key, view->allocation), view->offset);
            }
}

static int compare_ends(const void *one, const void *other)
{
    size_t a = LAST(((const struct piece_of_work *)one)->places),
           b = LAST(((const struct piece_of_work *)other)->places);
    return a < b ? -1 : a > b;
}

piece_list cut_into_pieces_of_work(const struct trace *trace, struct entry_search search)
{
    piece_list pieces = cut(trace, search.reads);
    if (pieces.count)
        qsort(pieces.items, pieces.count, sizeof *pieces.items, compare_ends);
    tell_apart_by_uploads(trace, &pieces);
    if (search.by_objects)
        tell_apart_by_objects(trace, &pieces);
    return pieces;
}
