#include "optimize/memory/memory.h"

/* A driver refuses a read-only image for a write_only parameter, even one that is never written. */
static void leave_out_unread_images(const struct analyzed_model *analyzed, bool *is_constant)
{
    EACH (effect, analyzed->effects)
        EACH (footprint, effect->footprints) {
            const struct view *view = &analyzed->model.views.items[footprint->view];
            is_constant[view->allocation] &= !view->image.type || footprint->reads.count;
        }
}

void mark_read_only(struct arena *arena, struct analyzed_model *analyzed)
{
    bool *is_constant = find_constant_allocations(arena, analyzed);
    leave_out_unread_images(analyzed, is_constant);
    ENUMERATE (index, allocation, analyzed->model.allocations) {
        if (!is_constant[index] || allocation_role_size(allocation, ROLE_STATE))
            continue;
        allocation->access = ACCESS_READ;
        EACH (range, allocation->ranges)
            range->role = ROLE_WEIGHTS;
    }
}
