/* Which device a choice means, for a process that leaves OpenCL to its children. */
#pragma once

#include "graph/model.h"

struct chosen_device {
    const char *choice; /* its number, which means the same with any model */
    struct target target;
    size_t compute_units, max_group_size;
    bool is_cpu;
};

/* choice is as for a session. The arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status choose_device(struct arena *arena, const char *choice, const thneed_model *model,
                                           struct chosen_device *device);
