/* A private tensor, or an allocation that is all scratch, needs memory only from the first task that names it
 * to the last. */
#include "compile/frame/passes.h"

#include <stdlib.h>

/* The gap is for kernels that write a little past their buffer. */
enum { ALIGNMENT = 128, GAP = 64 };

struct tenant {
    size_t tensor, size, entry;
    struct span life;
    bool stays_apart;
};

static struct tenant *find_tenants(const struct frame *frame)
{
    const thneed_model *model = frame->plan->model;
    const struct span *lives = find_lives(frame);
    struct tenant *tenants = NEW(&memory, struct tenant, frame->tensors.count);
    ENUMERATE (index, tensor, frame->tensors)
        tenants[index] = (struct tenant){
            index, lives[index].end ? round_up(tensor->size * ELEMENT_SIZE + GAP, ALIGNMENT) : 0, NONE,
            lives[index],
            index < model->allocations.count ? frame->is_for_opencl || allocation_rotates(model, index)
                                             : tensor->values != NULL};
    ENUMERATE (index, allocation, model->allocations)
        EACH (range, allocation->ranges)
            tenants[index].stays_apart |= range->role != ROLE_SCRATCH || range->data.size;
    EACH (command, model->commands)
        EACH_VIEW (view, command) {
            struct tenant *tenant = &tenants[model->views.items[view].allocation];
            tenant->stays_apart |= tenant->entry != NONE && tenant->entry != command->entry;
            tenant->entry = command->entry;
        }
    return tenants;
}

static int larger_first(const void *one, const void *other)
{
    const struct tenant *a = one, *b = other;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : (a->tensor > b->tensor) - (a->tensor < b->tensor);
}

static int by_start(const void *one, const void *other)
{
    const struct span *a = one, *b = other;
    return (a->start > b->start) - (a->start < b->start);
}

void place_tensors(struct frame *frame)
{
    size_t count = frame->tensors.count;
    struct tensor *tensors = frame->tensors.items;
    struct tenant *tenants = find_tenants(frame);
    struct span *taken = NEW(&memory, struct span, count);
    qsort(tenants, count, sizeof *tenants, larger_first);
    for (const struct tenant *tenant = tenants; tenant < tenants + count; tenant++) {
        size_t place = 0, taken_count = 0;
        for (const struct tenant *other = tenants; !tenant->stays_apart && other < tenant; other++)
            if (!other->stays_apart && spans_overlap(other->life, tenant->life))
                taken[taken_count++] =
                    (struct span){tensors[other->tensor].place, tensors[other->tensor].place + other->size};
        qsort(taken, taken_count, sizeof *taken, by_start);
        for (size_t i = 0; i < taken_count && taken[i].start < place + tenant->size; i++)
            place = max_size(place, taken[i].end);
        if (!tensors[tenant->tensor].is_constant)
            tensors[tenant->tensor].place = tenant->stays_apart ? NONE : place;
        frame->pool_size = max_size(frame->pool_size, tenant->stays_apart ? 0 : place + tenant->size);
    }
}
