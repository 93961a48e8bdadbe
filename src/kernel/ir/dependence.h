/* Which of a kernel's values are the same in every frame, whatever memory holds. What a run shows of these
 * values, it shows for every input. */
#pragma once

#include "graph/model.h"
#include "kernel/ir/ir.h"

struct dependence {
    bool *is_fixed;        /* for each value: it follows from ids, sizes and recorded scalars alone */
    bool *is_uncertain;    /* for each block: data decides whether or how often it runs */
    size_t *postdominator; /* for each block, the nearest that every path from it reaches, or NONE */
};

THNEED_CHECKED thneed_status find_dependence(struct arena *arena, const struct kernel *kernel,
                                             const struct launch *launch, struct dependence *dependence);
/* Whether data decides where the block goes on to. */
bool leaves_by_data(const struct kernel *kernel, const struct dependence *dependence, size_t block);
/* Sets is_reached for the blocks that follow from this one while `through` holds for them, and for itself. */
void reach_blocks(const struct kernel *kernel, size_t block, const bool *through, bool *is_reached);
/* With sizes that are given, and that divide the global ones. */
bool has_whole_groups(const struct launch *launch);
