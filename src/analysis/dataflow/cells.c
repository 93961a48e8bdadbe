#include "analysis/dataflow/dataflow.h"

#include <stdlib.h>
#include <string.h>

static int compare_sizes(const void *one, const void *other)
{
    size_t a = *(const size_t *)one, b = *(const size_t *)other;
    return a < b ? -1 : a > b;
}

static void add_cuts(struct arena *arena, index_list *cuts, span_set bytes, size_t offset)
{
    EACH (span, bytes) {
        *APPEND(arena, *cuts) = offset + span->start;
        *APPEND(arena, *cuts) = offset + span->end;
    }
}

static void sort_without_repeats(index_list *cuts)
{
    if (cuts->count == 0)
        return;
    qsort(cuts->items, cuts->count, sizeof *cuts->items, compare_sizes);
    size_t kept = 1;
    EACH (cut, *cuts)
        if (*cut != cuts->items[kept - 1])
            cuts->items[kept++] = *cut;
    cuts->count = kept;
}

/* For each allocation, the offsets at which its cells begin, and its size. */
static index_list **find_cuts(struct arena *arena, const struct analyzed_model *analyzed)
{
    const thneed_model *model = &analyzed->model;
    index_list *lists = NEW(arena, index_list, model->allocations.count);
    index_list **cuts = NEW(arena, index_list *, model->allocations.count);
    for (size_t i = 0; i < model->allocations.count; i++)
        cuts[i] = &lists[i];
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            cuts[*member] = &lists[rotation->items[0]];
    EACH (allocation, model->allocations) {
        index_list *own = cuts[INDEX_IN(model->allocations, allocation)];
        EACH (range, allocation->ranges)
            *APPEND(arena, *own) = range->offset;
        *APPEND(arena, *own) = allocation->size;
    }
    EACH (effect, analyzed->effects)
        EACH (footprint, effect->footprints) {
            const struct view *view = &model->views.items[footprint->view];
            add_cuts(arena, cuts[view->allocation], footprint->reads, view->offset);
            add_cuts(arena, cuts[view->allocation], footprint->writes, view->offset);
            add_cuts(arena, cuts[view->allocation], footprint->overwrites, view->offset);
        }
    for (size_t i = 0; i < model->allocations.count; i++)
        sort_without_repeats(&lists[i]);
    return cuts;
}

/* The first that is not before the offset, or else the last. */
static size_t find_cut(const index_list *cuts, size_t offset)
{
    size_t low = 0, high = cuts->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (cuts->items[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static span_set in_cells(struct arena *arena, const index_list *cuts, size_t first_cell, span_set bytes,
                         size_t offset)
{
    span_set set = {0};
    EACH (span, bytes)
        spans_extend(arena, &set,
                     (struct span){first_cell + find_cut(cuts, offset + span->start),
                                   first_cell + find_cut(cuts, offset + span->end)});
    return set;
}

static void add_access(struct arena *arena, struct cells *cells, index_list *const *cuts, size_t command,
                       const struct footprint *footprint)
{
    const struct view *view = &cells->analyzed->model.views.items[footprint->view];
    const index_list *own = cuts[view->allocation];
    struct span all = cells->of_allocation[view->allocation];
    struct cell_access *access = APPEND(arena, cells->accesses[command]);
    *access = (struct cell_access){cells->access_count++,
                                   command,
                                   view->allocation,
                                   footprint,
                                   in_cells(arena, own, all.start, footprint->reads, view->offset),
                                   in_cells(arena, own, all.start, footprint->writes, view->offset),
                                   in_cells(arena, own, all.start, footprint->overwrites, view->offset)};
    if (footprint->is_out_of_bounds) {
        access->reads = spans_of(arena, all);
        access->writes = footprint->writes.count ? access->reads : access->writes;
    }
}

static void describe_cells(struct cell *cells, const struct allocation *allocation, const index_list *cuts)
{
    const struct range *range = allocation->ranges.items;
    for (size_t i = 0; i + 1 < cuts->count; i++) {
        range += cuts->items[i] == range->offset + range->size && range < &LAST(allocation->ranges);
        cells[i] = (struct cell){cuts->items[i + 1] - cuts->items[i], range->role};
    }
}

struct cells cells_cut(struct arena *arena, const struct analyzed_model *analyzed)
{
    const thneed_model *model = &analyzed->model;
    index_list **cuts = find_cuts(arena, analyzed);
    struct cells cells = {.analyzed = analyzed,
                          .of_allocation = NEW(arena, struct span, model->allocations.count),
                          .accesses = NEW(arena, access_list, model->commands.count)};
    for (size_t i = 0; i < model->allocations.count; i++) {
        cells.of_allocation[i] = (struct span){cells.count, cells.count + cuts[i]->count - 1};
        cells.count = cells.of_allocation[i].end;
    }
    cells.items = NEW(arena, struct cell, cells.count);
    for (size_t i = 0; i < model->allocations.count; i++)
        describe_cells(cells.items + cells.of_allocation[i].start, &model->allocations.items[i], cuts[i]);
    EACH (effect, analyzed->effects)
        EACH (footprint, effect->footprints)
            add_access(arena, &cells, cuts, INDEX_IN(analyzed->effects, effect), footprint);
    return cells;
}

void cells_mark(bool *flags, span_set set, bool value)
{
    EACH (run, set)
        memset(flags + run->start, value, span_size(*run));
}

bool cells_any(const bool *flags, span_set set, bool value)
{
    EACH (run, set)
        if (memchr(flags + run->start, value, span_size(*run)))
            return true;
    return false;
}
