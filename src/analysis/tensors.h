/* The result of the analysis that the tools use, and the tensors in it. */
#pragma once

#include "analysis/effects/effects.h"
#include "kernel/ir/ir.h"

/* What one launch writes through one argument. Spans count from the allocation's start, in whole elements. */
struct tensor {
    size_t command, launch; /* the latter is its number, which a launch's variants for all phases share */
    size_t argument, view, allocation;
    thneed_type type;
    span_set certain;   /* written in every frame */
    span_set uncertain; /* written or not, as the data have it */
    span_set unread;    /* the part of the latter whose old bytes do not matter to the launch */
};

struct analysis {
    const thneed_model *model;
    LIST(struct tensor) tensors; /* in the frame's order */

    /* For each command */
    struct effect *effects; /* is_traced tells a proof from what a few frames showed */
    size_t *launch_numbers;
    struct span *tensors_of; /* places in tensors */
    thneed_type **types;     /* of a launch's arguments: their elements' */

    size_t observed_count; /* of the launches that could not be traced */
    bool saw_changes_only; /* so those may also write bytes with what they held */
};

/* From the effects and the types. kernels has an entry for each command, NULL where none could be read. */
void find_tensors(struct arena *arena, struct analysis *analysis, const struct kernel *const *kernels);

static inline const char *tensor_kernel(const struct analysis *analysis, const struct tensor *tensor)
{
    return analysis->model->commands.items[tensor->command].launch.kernel;
}
