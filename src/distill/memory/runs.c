#include "distill/memory/memory.h"

enum { MIN_GAP = 256, MAX_RUNS = 64 };

index_list *list_view_offsets(struct arena *arena, const thneed_model *objects)
{
    index_list *offsets = NEW(arena, index_list, objects->allocations.count);
    EACH (view, objects->views)
        *APPEND(arena, offsets[view->allocation]) = view->offset;
    return offsets;
}

span_list find_runs(struct arena *arena, const struct allocation *whole, const index_list *view_offsets,
                    const uint8_t *flags, uint8_t value)
{
    struct table view_starts = {0};
    EACH (offset, *view_offsets)
        table_set(&view_starts, arena, *offset / 64, 0);
    span_list runs = {0};
    bool view_began = false;
    for (size_t byte = 0; byte < whole->size; byte++) {
        view_began |= byte % 64 == 0 && table_get(&view_starts, byte / 64) != NONE;
        if (flags[byte] != value)
            continue;
        size_t word = byte - byte % 4;
        if (runs.count == 0 || (runs.count < MAX_RUNS && (view_began || word >= LAST(runs).end + MIN_GAP)))
            APPEND(arena, runs)->start = word;
        LAST(runs).end = min_size(word + 4, whole->size);
        view_began = false;
    }
    if (runs.count &&
        (whole->image.type ||
         (runs.count == 1 && runs.items[0].start + whole->size - runs.items[0].end < MIN_GAP))) {
        runs.items[0] = (struct span){0, whole->size};
        runs.count = 1;
    }
    return runs;
}
