#include "compile/shapes/shapes.h"

struct axis_list {
    size_t count;
    struct found_axis {
        size_t stride;
        index_set indexes;
    } items[MAX_INDEXES];
};

void add_cut(struct cuts *cuts, size_t stride)
{
    size_t place = 0, *strides = cuts->strides;
    while (place < cuts->count && strides[place] < stride)
        place++;
    if (stride < 2 || cuts->count == COUNT_OF(cuts->strides) || (place && stride % strides[place - 1]) ||
        (place < cuts->count && (strides[place] == stride || strides[place] % stride)))
        return;
    memmove(strides + place + 1, strides + place, (cuts->count++ - place) * sizeof *strides);
    strides[place] = stride;
}

/* Indexes that overlap are one axis, as in a window. That may leave out a margin. */
static struct axis_list find_axes(const struct statement *statement, const struct memory_access *access)
{
    struct reach reach = find_reach(statement, access, 0);
    struct axis_list axes = {0};
    for (size_t i = 0, covered = 1; i < reach.count; i++) {
        size_t step = (size_t)reach.dimensions[i].step;
        if (reach.dimensions[i].step <= 0 || 3 * step > 4 * covered)
            return (struct axis_list){0};
        if (step >= covered || !axes.count)
            axes.items[axes.count++].stride = step;
        axes.items[axes.count - 1].indexes |= form_indexes(&reach.dimensions[i].digit);
        covered += step * (reach.dimensions[i].extent - 1);
    }
    return axes;
}

static void join_with_next(struct axis_list *axes, size_t low)
{
    axes->items[low].indexes |= axes->items[low + 1].indexes;
    memmove(&axes->items[low + 1], &axes->items[low + 2], (--axes->count - low - 1) * sizeof *axes->items);
}

/* A sum may take its terms in any order. Windows that do not overlap, as a ViT's patches, look like rows of a
 * matrix, but come in two directions. */
static void join_axes(struct axis_list *axes, index_set outputs)
{
    const struct found_axis *items = axes->items;
    size_t patches[MAX_INDEXES], count = 0;
    for (size_t low = axes->count ? axes->count - 1 : 0; low-- > 0;)
        if (!((items[low].indexes | items[low + 1].indexes) & outputs))
            join_with_next(axes, low);
    for (size_t low = 0; low + 1 < axes->count; low++)
        if (!(items[low].indexes & outputs) && !(items[low + 1].indexes & ~outputs))
            patches[count++] = low;
    for (size_t i = count > 1 ? count : 0; i-- > 0;)
        join_with_next(axes, patches[i]);
}

struct cuts find_cuts(const struct statement *statement, const struct memory_access *access,
                      const struct memory_access *weights)
{
    struct axis_list axes = find_axes(statement, access);
    index_set outputs = output_indexes(statement);
    join_axes(&axes, outputs);
    /* Channels are what the weights go with, and the weights' own are those of the result. */
    index_set of_channels = !weights ? 0 : access == weights ? outputs : form_indexes(&weights->place);
    struct cuts cuts = {0};
    size_t candidates = 0;
    for (const struct found_axis *axis = axes.items; axis < axes.items + axes.count; axis++) {
        add_cut(&cuts, axis->stride);
        if (!(axis->indexes & ~of_channels))
            cuts.channel_stride = candidates++ ? 0 : axis->stride;
    }
    return cuts;
}
