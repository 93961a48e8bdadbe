/* What each launch reads and writes, and as what type. */
#pragma once

#include "analysis/tensors.h"
#include "graph/edit.h"

/* Reads the kernels with clang and traces them on the device. Those that cannot be traced are watched for
 * some frames. All of that is done in child processes, so this one must not yet have used OpenCL. The arena
 * must end the process when it is exhausted. device is as for a session. */
THNEED_CHECKED thneed_status analyze_model(struct arena *arena, const thneed_model *model, const char *device,
                                           struct analysis *analysis);
/* Without a device: each launch counts as reading all that it is given, and as writing what is no weight,
 * unless its source shows otherwise. */
void analyze_arguments(struct arena *arena, const thneed_model *model, struct analysis *analysis);
