/* What each launch reads and writes, and as what type. */
#pragma once

#include "analysis/version.h"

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

typedef void progress_callback(const char *step, size_t done, size_t total);

/* Reads the kernels with clang and traces them on the device. Those that cannot be traced are watched for
 * some frames. All of that is done in child processes, so this one must not yet have used OpenCL. The arena
 * must end the process when it is exhausted. device is as for a session. */
THNEED_CHECKED thneed_status analyze_model(struct arena *arena, const thneed_model *model, const char *device,
                                           progress_callback *show_progress, struct analysis *analysis);
/* Without a device: each launch counts as reading all that it is given, and as writing what is no weight,
 * unless its source shows otherwise. */
void analyze_arguments(struct arena *arena, const thneed_model *model, struct analysis *analysis);

static inline const char *tensor_kernel(const struct analysis *analysis, const struct tensor *tensor)
{
    return analysis->model->commands.items[tensor->command].launch.kernel;
}
