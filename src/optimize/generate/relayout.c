#include "optimize/generate/generate.h"

/* A packed copy may be this much larger than what the launch reads. */
static const double MAX_PACKING_GROWTH = 1.25;

/* Member 0 reads from the start of what the launch reads, and the last member up to its end. */
static void decide_packing(const struct request *request, struct bundle *bundle, size_t place)
{
    struct packing *packing = &bundle->packings[place];
    const struct argument *argument = &bundle->launch->arguments.items[place];
    if (!packing->element || argument->kind != ARGUMENT_VIEW)
        return;
    const thneed_model *model = &request->analyzed->model;
    const struct view *view = &model->views.items[argument->view];
    struct span reads = spans_hull(effect_footprint(requested_effect(request, 0), argument->view)->reads);
    size_t count = bundle->lanes.family.count, last_row = multiply_sizes(count - 1, packing->step);
    packing->start = reads.start / packing->element * packing->element;
    if (!request->is_constant[view->allocation] ||
        allocation_role_size(&model->allocations.items[view->allocation], ROLE_STATE) ||
        add_sizes(packing->start, last_row) >= reads.end)
        return;
    packing->length = (reads.end - packing->start - last_row) / packing->element * packing->element;
    bool is_in_constant_space = bundle->kernel->parameters.items[place].value->type.space == SPACE_CONSTANT;
    packing->is_packed = packing->length && (double)(packing->length * count) <=
                                                (double)(reads.end - packing->start) *
                                                    (is_in_constant_space ? 1 : MAX_PACKING_GROWTH);
}

static void pack(const struct request *request, struct bundle *bundle, size_t place)
{
    thneed_model *model = &request->analyzed->model;
    struct packing *packing = &bundle->packings[place];
    const struct view *view = &model->views.items[bundle->launch->arguments.items[place].view];
    const struct allocation *allocation = &model->allocations.items[view->allocation];
    struct arena scratch = {.exhausted = request->arena->exhausted};
    uint8_t *old = NEW(&scratch, uint8_t, allocation->size);
    allocation_initial_bytes(allocation, old);
    size_t size = packing->length * bundle->lanes.family.count, width = bundle->width;
    uint8_t *packed = NEW(request->arena, uint8_t, size);
    for (size_t member = 0; member < bundle->lanes.family.count; member++)
        for (size_t offset = 0; offset < packing->length; offset += packing->element)
            memcpy(packed + (member - member % width) * packing->length + offset * width +
                       member % width * packing->element,
                   old + view->offset + packing->start + member * packing->step + offset, packing->element);
    arena_free(&scratch);
    struct arena *arena = request->optimizer->arena;
    struct allocation *added = APPEND(arena, model->allocations);
    *added = (struct allocation){size, .access = ACCESS_READ};
    *APPEND(arena, added->ranges) = (struct range){0, size, ROLE_WEIGHTS, {packed, size}};
    packing->view = model->views.count;
    *APPEND(arena, model->views) = (struct view){model->allocations.count - 1, .size = size};
}

void decide_packings(const struct request *request, struct bundle *bundle)
{
    for (size_t place = 0; place < bundle->kernel->parameters.count; place++)
        decide_packing(request, bundle, place);
}

void pack_weights(const struct request *request, struct bundle *bundle)
{
    for (size_t place = 0; place < bundle->kernel->parameters.count; place++)
        if (bundle->packings[place].is_packed)
            pack(request, bundle, place);
}
