#include "distill/memory/memory.h"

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

thneed_status find_initial_bytes(struct arena *arena, struct context *context, const struct layout *layout,
                                 uint8_t undefined, struct initial_bytes **initial)
{
    *initial = NEW(arena, struct initial_bytes, layout->objects.allocations.count);
    struct collector collector = {&layout->objects, arena, *initial};
    TRY(run_setup(context, layout, (struct setup_request){collect, &collector, .undefined = undefined}));
    for (size_t i = 0; i < layout->objects.allocations.count; i++)
        own_bytes(&collector, i);
    return THNEED_OK;
}
