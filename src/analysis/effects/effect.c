#include "analysis/effects/effects.h"

struct footprint *effect_footprint(const struct effect *effect, size_t view)
{
    EACH (footprint, effect->footprints)
        if (footprint->view == view)
            return footprint;
    return NULL;
}

static struct footprint *find_or_add(struct arena *arena, struct effect *effect, size_t view)
{
    if (!effect_footprint(effect, view))
        APPEND(arena, effect->footprints)->view = view;
    return effect_footprint(effect, view);
}

static span_set region_spans(struct arena *arena, const thneed_model *model, const struct region *region)
{
    const struct image_layout *image = &model->views.items[region->view].image;
    const struct box *box = &region->box;
    size_t pitches[3] = {1, box->row_pitch, box->slice_pitch};
    if (image->type)
        image_pitches(image, pitches);
    span_set spans = {0};
    for (size_t z = box->origin[2]; z < box->origin[2] + box->extent[2]; z++)
        for (size_t y = box->origin[1]; y < box->origin[1] + box->extent[1]; y++) {
            size_t start = box->origin[0] * pitches[0] + y * pitches[1] + z * pitches[2];
            spans_extend(arena, &spans, (struct span){start, start + box->extent[0] * pitches[0]});
        }
    return spans;
}

/* A region that varies may be anywhere in its view. */
static span_set reach(struct arena *arena, const thneed_model *model, const struct command *command,
                      const struct region *region)
{
    return command->varying.count ? spans_of(arena, (struct span){0, model->views.items[region->view].size})
                                  : region_spans(arena, model, region);
}

struct effect effect_from_arguments(struct arena *arena, const thneed_model *model,
                                    const struct command *command)
{
    struct effect effect = {0};
    enum operation operation = command->operation;
    if (operation == OP_READ || operation == OP_COPY)
        find_or_add(arena, &effect, command->source.view)->reads =
            reach(arena, model, command, &command->source);
    if (operation != OP_READ && operation != OP_LAUNCH) {
        struct footprint *target = find_or_add(arena, &effect, command->target.view);
        target->writes = reach(arena, model, command, &command->target);
        target->overwrites = command->varying.count ? (span_set){0} : target->writes;
    }
    for (size_t cursor = 0, index;
         operation == OP_LAUNCH && (index = command_next_view(command, &cursor)) != NONE;) {
        const struct view *view = &model->views.items[index];
        struct footprint *footprint = find_or_add(arena, &effect, index);
        /* Apps do read buffers that they made write-only, and get away with it. */
        footprint->reads = spans_of(arena, (struct span){0, view->size});
        if (model->allocations.items[view->allocation].access != ACCESS_READ)
            footprint->writes = footprint->reads;
    }
    return effect;
}

struct effect effect_in_sequence(struct arena *arena, const struct effect *first, const struct effect *second)
{
    struct effect both = {.is_pinned = first->is_pinned || second->is_pinned};
    both.footprints = first->footprints;
    DETACH(arena, both.footprints);
    EACH (later, second->footprints) {
        struct footprint *sum = find_or_add(arena, &both, later->view);
        sum->reads = spans_union(arena, sum->reads, spans_without(arena, later->reads, sum->overwrites));
        sum->writes = spans_union(arena, sum->writes, later->writes);
        sum->overwrites = spans_union(arena, sum->overwrites, later->overwrites);
        sum->is_out_of_bounds |= later->is_out_of_bounds;
    }
    EACH (footprint, both.footprints)
        footprint->readers = footprint->writers = 0;
    return both;
}

static bool meet(struct arena *arena, const struct view *a, span_set in_a, const struct view *b,
                 span_set in_b)
{
    return spans_meet(spans_shifted(arena, in_a, a->offset), spans_shifted(arena, in_b, b->offset));
}

static bool disturbs(struct arena *arena, const thneed_model *model, const struct footprint *writer,
                     const struct footprint *other, bool across_items)
{
    const struct view *a = &model->views.items[writer->view], *b = &model->views.items[other->view];
    if (a->allocation != b->allocation || !writer->writes.count)
        return false;
    bool may_stay = across_items && writer->writers && !a->image.type && !b->image.type;
    return writer->is_out_of_bounds || other->is_out_of_bounds ||
           (!(may_stay && writer->writers == other->readers) &&
            meet(arena, a, writer->writes, b, other->reads)) ||
           (!(may_stay && writer->writers == other->writers) &&
            meet(arena, a, writer->writes, b, other->writes));
}

static bool conflict(struct arena *arena, const thneed_model *model, const struct effect *a,
                     const struct effect *b, bool across_items)
{
    EACH (one, a->footprints)
        EACH (other, b->footprints)
            if (disturbs(arena, model, one, other, across_items) ||
                disturbs(arena, model, other, one, across_items))
                return true;
    return a->is_pinned && b->is_pinned;
}

bool effects_conflict(struct arena *arena, const thneed_model *model, const struct effect *a,
                      const struct effect *b)
{
    return conflict(arena, model, a, b, false);
}

bool effects_conflict_across_items(struct arena *arena, const thneed_model *model, const struct effect *a,
                                   const struct effect *b)
{
    return conflict(arena, model, a, b, true);
}
