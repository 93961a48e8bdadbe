/* What no command can write is read-only weights, which a model's sessions share as one object. */
#include "optimize/optimizer.h"

/* A driver refuses a read-only image for a write_only parameter, even one that is never written. */
static void leave_out_unread_images(const struct version *version, bool *is_constant)
{
    EACH (effect, version->effects)
        EACH (footprint, effect->footprints) {
            const struct view *view = &version->model.views.items[footprint->view];
            is_constant[view->allocation] &= !view->image.type || footprint->reads.count;
        }
}

void mark_constants(struct arena *arena, struct version *version)
{
    bool *is_constant = find_constant_allocations(arena, version);
    leave_out_unread_images(version, is_constant);
    EACH (allocation, version->model.allocations) {
        if (!is_constant[INDEX_IN(version->model.allocations, allocation)] ||
            allocation_role_size(allocation, ROLE_STATE))
            continue;
        allocation->access = ACCESS_READ;
        EACH (range, allocation->ranges)
            range->role = ROLE_WEIGHTS;
    }
}
