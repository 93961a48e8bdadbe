#include "kernel/ir/analyses.h"

enum { COLOR_CHANNELS = 3 };

struct grid_axis {
    size_t step, extent; /* the former in bytes */
};

bool has_loop(const struct kernel *kernel)
{
    for (size_t block = 0; block < kernel->blocks.count; block++)
        EACH (target, terminator(kernel, block)->targets)
            if (*target <= block)
                return true;
    return false;
}

/* From one work-item to the next on that axis. 0 unless the accesses that move evenly agree. */
static size_t find_step(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                        size_t argument, size_t axis)
{
    const size_t extent[] = {launch->global[0], max_size(launch->global[1], 1),
                             max_size(launch->global[2], 1)};
    struct lanes lanes;
    /* Work-items may branch apart at a border, which does not change where the others go. */
    (void)find_lanes(arena, kernel, launch, extent, (struct family){axis, 1, .count = 2}, &lanes);
    int64_t step = 0;
    EACH (value, kernel->values) {
        struct access_site sites[MAX_SITES];
        for (size_t i = (*value)->block == NONE ? 0 : value_access_sites(*value, sites); i-- > 0;) {
            const struct fact *fact = &lanes.facts[sites[i].pointer->index];
            if (sites[i].pointer->roots != kernel->parameters.items[argument].value->roots ||
                !fact->is_seen || fact->varies)
                continue;
            if (fact->step <= 0 || (step && step != fact->step))
                return 0;
            step = fact->step;
        }
    }
    return (size_t)step;
}

static bool has_scalar(const struct launch *launch, size_t number)
{
    EACH (argument, launch->arguments)
        if (argument->kind == ARGUMENT_SCALAR && argument->scalar.size == sizeof(uint32_t) &&
            bytes_equal(argument->scalar,
                        (struct bytes){(const uint8_t *)&(uint32_t){(uint32_t)number}, sizeof(uint32_t)}))
            return true;
    return false;
}

size_t find_grid_shape(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                       size_t argument, const thneed_port *port, size_t shape[MAX_RANK])
{
    struct grid_axis axes[3];
    size_t count = 0, rank = 0, outer = port->size, width = thneed_type_size(port->type);
    /* Groups are tiles, and so are the ids of a kernel that goes by them. */
    for (size_t axis = 0; axis < launch->dimensions && !kernel->uses_groups; axis++) {
        struct grid_axis found = {launch->global[axis] > 1 ? find_step(arena, kernel, launch, argument, axis)
                                                           : 0,
                                  launch->global[axis]};
        size_t place = count;
        for (; found.step && place > 0 && axes[place - 1].step < found.step; place--)
            axes[place] = axes[place - 1];
        if (found.step)
            axes[place] = found, count++;
    }
    for (size_t i = 0; i + 1 < count; i++) {
        size_t step = axes[i].step;
        /* A work-item that takes several rows has a step of several. */
        bool is_one_row = step <= axes[i + 1].step * axes[i + 1].extent || has_scalar(launch, step) ||
                          has_scalar(launch, step / width);
        if (!is_one_row || step >= outer || outer % step || step % width || step == axes[i + 1].step)
            return 0;
        shape[rank++] = outer / step;
        outer = step;
    }
    if (!rank)
        return 0;
    /* Any other number of elements for a work-item may be a vector's. */
    bool has_colors = axes[count - 1].step == COLOR_CHANNELS * width && outer % axes[count - 1].step == 0;
    shape[rank++] = outer / (has_colors ? axes[count - 1].step : width);
    shape[rank] = COLOR_CHANNELS;
    return rank + has_colors;
}
