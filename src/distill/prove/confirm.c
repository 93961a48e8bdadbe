#include "distill/prove/prove.h"

#include <string.h>

struct confirmer {
    struct arena *arena;
    struct initial_bytes *initial;
    size_t size; /* of the allocation */
    struct allocation result;
};

static void forget(struct confirmer *confirmer, span_set bytes)
{
    struct initial_bytes *initial = confirmer->initial;
    EACH (span, bytes) {
        if (bytes_all_equal((struct bytes){initial->data + span->start, span_size(*span)}, 0))
            continue;
        if (initial->is_borrowed)
            *initial =
                (struct initial_bytes){arena_copy(confirmer->arena, initial->data, confirmer->size), false};
        memset((uint8_t *)initial->data + span->start, 0, span_size(*span));
    }
}

static void add_range(struct confirmer *confirmer, struct span span, enum role role)
{
    if (span.start < span.end)
        *APPEND(confirmer->arena, confirmer->result.ranges) =
            (struct range){span.start, span_size(span), role, {0}};
}

/* A store that no recorded frame reached makes state all the same. */
static void confirm_weights(struct confirmer *confirmer, struct span span, span_set stored)
{
    struct span state = stored.count && confirmer->result.image.type ? span : spans_hull(stored);
    state = stored.count ? state : (struct span){span.end, span.end};
    add_range(confirmer, (struct span){span.start, state.start}, ROLE_WEIGHTS);
    add_range(confirmer, state, ROLE_STATE);
    add_range(confirmer, (struct span){state.end, span.end}, ROLE_WEIGHTS);
}

static struct allocation confirm_allocation(struct arena *arena, const struct allocation *observed,
                                            struct memory_proof proof, bool was_poisoned,
                                            struct leftovers leftovers, struct initial_bytes *initial)
{
    struct confirmer confirmer = {arena, initial, observed->size, *observed};
    confirmer.result.ranges = (__typeof__(observed->ranges)){0};
    span_set carried = spans_common(arena, proof.live, proof.may_be_written);
    span_set stored = spans_common(arena, proof.live, proof.has_store);
    EACH (range, observed->ranges) {
        struct span span = range_span(range);
        span_set all = spans_of(arena, span);
        bool is_refuted = range->role == ROLE_STATE && was_poisoned;
        if (range->role == ROLE_WEIGHTS)
            confirm_weights(&confirmer, span, spans_common(arena, all, stored));
        else
            add_range(&confirmer, span, is_refuted || spans_meet(all, carried) ? ROLE_STATE : ROLE_SCRATCH);
        /* Where a run contradicts the proof, the run is believed. */
        bool is_contradicted = is_refuted && !spans_meet(all, proof.live);
        if (!is_contradicted && (range->role != ROLE_WEIGHTS || spans_meet(all, leftovers.all)))
            forget(&confirmer, spans_without(arena, all, proof.live));
    }
    forget(&confirmer, leftovers.uploaded);
    EACH (range, confirmer.result.ranges) {
        struct bytes data = {initial->data + range->offset, range->size};
        range->data = bytes_all_equal(data, 0) ? (struct bytes){0} : data;
    }
    return confirmer.result;
}

const struct allocation *confirm_roles(struct arena *arena, const struct layout *layout,
                                       const struct allocation *observed, const struct usage *usage,
                                       const struct proof *proof, const struct leftovers *leftovers,
                                       struct initial_bytes *initial)
{
    struct allocation *allocations = NEW(arena, struct allocation, layout->objects.allocations.count);
    for (size_t i = 0; i < layout->objects.allocations.count; i++) {
        struct memory_proof own = proof->memory[i];
        /* Other members of its rotation may have written it. */
        if (layout->rotates[i])
            own.may_be_written = spans_of(arena, (struct span){0, observed[i].size});
        /* OpenCL does not define what a new object holds. */
        if (i < layout->origins.count && layout->origins.items[i].is_fresh)
            own.live = (span_set){0};
        allocations[i] =
            confirm_allocation(arena, &observed[i], own, usage->was_poisoned, leftovers[i], &initial[i]);
    }
    return allocations;
}
