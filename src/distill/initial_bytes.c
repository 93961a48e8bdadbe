/* Gathers what the set-up leaves in each allocation, without a copy of what the journal has as it is. */
#include "distill/draft.h"

#include <string.h>

struct collector {
    const thneed_model *model;
    struct arena *arena;
    struct initial_bytes *initial;
};

static uint8_t *own_bytes(const struct collector *collector, size_t allocation)
{
    struct initial_bytes *initial = &collector->initial[allocation];
    if (!initial->data)
        initial->data = NEW(collector->arena, uint8_t, collector->model->allocations.items[allocation].size);
    return (uint8_t *)initial->data;
}

static void collect(void *data, size_t allocation, size_t offset, struct bytes bytes, bool is_journal)
{
    const struct collector *collector = data;
    if (is_journal && bytes.size == collector->model->allocations.items[allocation].size)
        collector->initial[allocation] = (struct initial_bytes){bytes.data, true};
    else if (!bytes_all_equal(bytes, 0)) /* pages that are never written take no memory */
        memcpy(own_bytes(collector, allocation) + offset, bytes.data, bytes.size);
}

thneed_status collect_setup(const struct draft *draft, struct arena *arena, uint8_t undefined,
                            struct initial_bytes **initial)
{
    *initial = NEW(arena, struct initial_bytes, draft->model.allocations.count);
    struct collector collector = {&draft->model, arena, *initial};
    TRY(run_setup(draft, undefined, NULL, collect, &collector));
    for (size_t i = 0; i < draft->model.allocations.count; i++)
        own_bytes(&collector, i);
    return THNEED_OK;
}

thneed_status take_initial_bytes(struct draft *draft)
{
    struct initial_bytes *initial;
    TRY(collect_setup(draft, draft->arena, 0, &initial));
    EACH (allocation, draft->model.allocations) {
        size_t index = INDEX_IN(draft->model.allocations, allocation);
        struct bytes bytes = {initial[index].data, allocation->size};
        *APPEND(draft->arena, allocation->ranges) = (struct range){0, allocation->size, ROLE_STATE, bytes};
        draft->facts.items[index].is_borrowed = initial[index].is_borrowed;
    }
    return THNEED_OK;
}
