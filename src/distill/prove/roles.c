#include "distill/prove/prove.h"

static struct allocation *copy_allocations(struct arena *arena, const thneed_model *objects)
{
    return arena_copy(arena, objects->allocations.items,
                      objects->allocations.count * sizeof(struct allocation));
}

const struct allocation *assign_state(struct arena *arena, const struct layout *layout,
                                      const struct initial_bytes *initial)
{
    struct allocation *allocations = copy_allocations(arena, &layout->objects);
    for (size_t i = 0; i < layout->objects.allocations.count; i++) {
        size_t size = allocations[i].size;
        *APPEND(arena, allocations[i].ranges) = (struct range){0, size, ROLE_STATE, {initial[i].data, size}};
    }
    return allocations;
}

struct labeller {
    struct arena *arena;
    const struct usage *usage;
    const index_list *view_offsets;
    struct allocation *allocations;
};

static struct span whole_of(const struct labeller *labeller, size_t allocation)
{
    return (struct span){0, labeller->allocations[allocation].size};
}

/* Also fills the gap before the span, with what never changes. */
static void add_range(struct labeller *labeller, size_t index, struct span span, enum role role)
{
    struct allocation *allocation = &labeller->allocations[index];
    size_t end = allocation->ranges.count ? range_span(&LAST(allocation->ranges)).end : 0;
    if (end < span.start)
        add_range(labeller, index, (struct span){end, span.start}, ROLE_WEIGHTS);
    if (span.start < span.end)
        *APPEND(labeller->arena, allocation->ranges) = (struct range){span.start, span_size(span), role, {0}};
}

static void label_scratch(struct labeller *labeller, size_t index)
{
    const uint8_t *intact = labeller->usage->intact[index];

    if (!intact) {
        add_range(labeller, index, whole_of(labeller, index), ROLE_SCRATCH);
        return;
    }
    span_list runs =
        find_runs(labeller->arena, &labeller->allocations[index], &labeller->view_offsets[index], intact, 0);
    EACH (run, runs)
        add_range(labeller, index, *run, ROLE_SCRATCH);
}

/* Bytes that one member leaves alone reach the next, so it is scratch only if they cannot matter there. */
static void label_rotation(struct labeller *labeller, const index_list *rotation)
{
    const struct usage *usage = labeller->usage;
    bool all_scratch = true, is_scratch = false;
    EACH (member, *rotation)
        all_scratch &= usage->is_scratch[*member];
    EACH (member, *rotation) {
        /* A resting member has the role of the one before it, where its memory goes next. */
        if (labeller->view_offsets[*member].count) {
            bool is_overwritten = usage->is_scratch[*member] && !usage->intact[*member];
            is_scratch = is_overwritten || (all_scratch && usage->changed[*member]);
        }

        add_range(labeller, *member, whole_of(labeller, *member), is_scratch ? ROLE_SCRATCH : ROLE_STATE);
    }
}

const struct allocation *assign_roles(struct arena *arena, const struct layout *layout,
                                      const struct usage *usage)
{
    const thneed_model *objects = &layout->objects;
    struct labeller labeller = {arena, usage, list_view_offsets(arena, objects),
                                copy_allocations(arena, objects)};
    EACH (rotation, objects->rotations)
        label_rotation(&labeller, rotation);
    EACH (part, usage->parts)
        add_range(&labeller, part->allocation, part->span, part->is_scratch ? ROLE_SCRATCH : ROLE_STATE);
    for (size_t i = 0; i < objects->allocations.count; i++) {
        if (usage->is_scratch[i] && !layout->rotates[i])
            label_scratch(&labeller, i);
        size_t size = allocation_size(layout, i);
        add_range(&labeller, i, (struct span){size, size}, ROLE_WEIGHTS);
    }
    return labeller.allocations;
}

static bool holds_weights(const struct layout *layout, const struct usage *usage,
                          const struct initial_bytes *initial, size_t index)
{
    return !usage->changed[index] &&
           !bytes_all_equal((struct bytes){initial[index].data, allocation_size(layout, index)}, 0);
}

struct recut recut_by_alike_layers(struct arena *arena, const struct layout *layout,
                                   const struct usage *usage, const struct initial_bytes *initial,
                                   struct notes *notes)
{
    const index_list *views = list_view_offsets(arena, &layout->objects);
    size_t turns = 0, resting = 0, in_use = 0;
    EACH (rotation, layout->objects.rotations) {
        bool all_weights = true;
        EACH (member, *rotation)
            all_weights &= holds_weights(layout, usage, initial, *member);
        EACH (member, *rotation)
            if (all_weights && !views[*member].count) {
                resting += allocation_size(layout, *member);
                turns = max_size(turns, rotation->count);
            }
    }
    for (size_t i = 0; turns && i < layout->objects.allocations.count; i++)
        in_use += views[i].count && holds_weights(layout, usage, initial, i) ? allocation_size(layout, i) : 0;
    bool has_state = false; /* which layers would not share */
    EACH (part, usage->parts)
        has_state |= !part->is_scratch;
    if (!has_state && 4 * resting >= 3 * in_use && turns <= layout->frames->count)
        return (struct recut){.join = turns};
    if (turns)
        add_remark(notes, "some weights take turns from frame to frame, and replay follows the same turns");
    return (struct recut){0};
}
