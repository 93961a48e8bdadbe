/* An allocation that is all scratch needs memory only from the first command that names it to the last. */
#include "compile/plan/plan.h"

#include <stdlib.h>

/* The gap is for kernels that write a little past their buffer. */
enum { ALIGNMENT = 128, GAP = 64 };

struct tenant {
    size_t allocation, size, entry;
    struct span life; /* in commands */
    bool stays_apart;
};

static struct tenant *find_tenants(struct arena *arena, const thneed_model *model)
{
    struct tenant *tenants = NEW(arena, struct tenant, model->allocations.count);
    ENUMERATE (index, allocation, model->allocations) {
        tenants[index] = (struct tenant){index, .size = round_up(allocation->size + GAP, ALIGNMENT)};
        EACH (range, allocation->ranges)
            tenants[index].stays_apart |= range->role != ROLE_SCRATCH || range->data.size;
    }
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            tenants[*member].stays_apart = true;
    ENUMERATE (index, command, model->commands)
        EACH_VIEW (view, command) {
            struct tenant *tenant = &tenants[model->views.items[view].allocation];
            tenant->stays_apart |= tenant->life.end && tenant->entry != command->entry;
            tenant->entry = command->entry;
            tenant->life = (struct span){tenant->life.end ? tenant->life.start : index, index + 1};
        }
    return tenants;
}

static int larger_first(const void *one, const void *other)
{
    const struct tenant *a = one, *b = other;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : (a->allocation > b->allocation) - (a->allocation < b->allocation);
}

static int by_start(const void *one, const void *other)
{
    const struct span *a = one, *b = other;
    return (a->start > b->start) - (a->start < b->start);
}

void plan_places(struct arena *arena, struct plan *plan)
{
    size_t count = plan->model->allocations.count;
    struct tenant *tenants = find_tenants(arena, plan->model);
    struct span *taken = NEW(arena, struct span, count);
    plan->places = NEW(arena, size_t, count);
    qsort(tenants, count, sizeof *tenants, larger_first);
    for (const struct tenant *tenant = tenants; tenant < tenants + count; tenant++) {
        size_t place = 0, taken_count = 0;
        for (const struct tenant *other = tenants; !tenant->stays_apart && other < tenant; other++)
            if (!other->stays_apart && spans_overlap(other->life, tenant->life))
                taken[taken_count++] = (struct span){plan->places[other->allocation],
                                                     plan->places[other->allocation] + other->size};
        qsort(taken, taken_count, sizeof *taken, by_start);
        for (size_t i = 0; i < taken_count && taken[i].start < place + tenant->size; i++)
            place = max_size(place, taken[i].end);
        plan->places[tenant->allocation] = tenant->stays_apart ? NONE : place;
        plan->pool_size = max_size(plan->pool_size, tenant->stays_apart ? 0 : place + tenant->size);
    }
}
