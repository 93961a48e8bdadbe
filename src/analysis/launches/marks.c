#include "analysis/launches/shadow.h"
#include "kernel/emit_cl/tracer.h"

struct shadow *find_shadow(const struct marks *marks, size_t allocation)
{
    EACH (shadow, marks->shadows)
        if (shadow->allocation == allocation)
            return shadow;
    return NULL;
}

struct plane {
    span_set spans;
    uint64_t owners; /* 0 if a cell has several */
};

static struct plane read_plane(struct arena *arena, const struct marks *marks, size_t first,
                               const struct view *view)
{
    struct plane plane = {{0}, 1};
    if (first == NONE)
        return plane;
    const struct shadow *shadow = find_shadow(marks, view->allocation);
    size_t granule = marks->granule, skipped = (view->offset - shadow->hull.start) / granule;
    struct span marked = span_intersection(
        shadow->marked, (struct span){skipped, skipped + round_up(view->size, granule) / granule});
    const uint32_t *cells = marks->cells + first + skipped;
    for (size_t start = marked.start - skipped, count = marked.end - skipped, end; start < count;
         start = end) {
        for (end = start + 1; end < count && cells[end] == cells[start];)
            end++;
        if (!cells[start])
            continue;
        struct span span = {start * granule, min_size(end * granule, view->size)};
        spans_extend(arena, &plane.spans, span);
        uint64_t run[] = {view->offset + span.start, view->offset + span.end, cells[start]};
        plane.owners = plane.owners && cells[start] != MANY_ITEMS ? HASH_OBJECT(plane.owners, run) | 1 : 0;
    }
    return plane;
}

static bool has_race(const struct marks *marks, const struct shadow *shadow)
{
    for (size_t cell = shadow->marked.start; shadow->writers != NONE && cell < shadow->marked.end; cell++) {
        uint32_t writer = marks->cells[shadow->writers + cell];
        uint32_t reader = shadow->readers == NONE ? 0 : marks->cells[shadow->readers + cell];
        if (writer == MANY_ITEMS || (writer && reader && reader != writer))
            return true;
    }
    return false;
}

static uint32_t view_flags(const struct launch *launch, const uint32_t *flags, size_t view)
{
    uint32_t all = 0;
    EACH (argument, launch->arguments)
        if (argument->kind == ARGUMENT_VIEW && argument->view == view)
            all |= flags[INDEX_IN(launch->arguments, argument)];
    return all;
}

static struct footprint read_footprint(struct arena *arena, const thneed_model *model,
                                       const struct marks *marks, size_t index, uint32_t flags)
{
    const struct view *view = &model->views.items[index];
    const struct shadow *shadow = find_shadow(marks, view->allocation);
    struct plane all = {spans_of(arena, (struct span){0, view->size}), 0};
    bool is_out_of_bounds = flags & OUT_OF_BOUNDS;
    struct plane reads =
        flags & READS_ANYWHERE || is_out_of_bounds ? all : read_plane(arena, marks, shadow->readers, view);
    struct plane writes = flags & WRITES_ANYWHERE || (is_out_of_bounds && shadow->is_written)
                              ? all
                              : read_plane(arena, marks, shadow->writers, view);
    return (struct footprint){
        index,        reads.spans,   writes.spans,    read_plane(arena, marks, shadow->certain, view).spans,
        reads.owners, writes.owners, is_out_of_bounds};
}

void read_marks(struct arena *arena, const thneed_model *model, const struct launch *launch,
                const struct marks *marks, const uint32_t *flags, struct effect *effect)
{
    struct effect unknown = {0}; /* reads whose work-item the marks do not show */
    EACH (footprint, effect->footprints) {
        uint32_t its_flags = view_flags(launch, flags, footprint->view);
        *footprint = read_footprint(arena, model, marks, footprint->view, its_flags);
        effect->is_independent &= !(its_flags & (WRITES_ANYWHERE | OUT_OF_BOUNDS));
        if (its_flags & READS_ANYWHERE)
            *APPEND(arena, unknown.footprints) =
                (struct footprint){footprint->view, .reads = footprint->reads};
    }
    EACH (shadow, marks->shadows)
        effect->is_independent &= !has_race(marks, shadow);
    effect->is_independent &= !effects_conflict(arena, model, effect, &unknown);
}
