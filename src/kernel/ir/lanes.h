/* How a kernel's values differ among the work-items of a family, which one work-item can then stand in for.
 *
 * On its axis, a family has the ids  high * stride * count + member * stride + low,  for member from 0 to
 * count. */
#pragma once

#include "graph/model.h"
#include "kernel/ir/facts.h"
#include "kernel/ir/ir.h"

struct family {
    size_t axis, stride, count;
    /* Then it is the only family on its axis, has a stride of 1 and begins at `start`. The other ids are its
     * border. */
    bool is_interior;
    size_t start;
};

struct lanes {
    struct family family;
    struct fact *facts; /* for each value */
    bool *is_live;      /* for each block: some work-item may get there */
};

/* extent is the launch's global size, or less. False if the members may branch apart. */
bool find_lanes(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                const size_t extent[3], struct family family, struct lanes *lanes);
bool is_target_live(const struct lanes *lanes, const struct value *branch, size_t place);
