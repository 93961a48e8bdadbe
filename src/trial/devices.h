/* Which device a choice means, for a process that leaves OpenCL to its children. */
#pragma once

#include "trial/race.h"

struct chosen_device {
    const char *choice; /* its number, which means the same with any model */
    struct target target;
    size_t compute_units, max_group_size;
    bool is_cpu;
};

/* choice is as for a session. The arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status choose_device(struct arena *arena, const char *choice, const thneed_model *model,
                                           struct chosen_device *device);

/* The device on which children run a model and its variants, and how long they may take. */
struct testbed {
    struct chosen_device device;
    size_t target;     /* this device, among the model's targets */
    size_t processors; /* how many children may compile at once */

    /* From a first run */
    double frame_seconds;
    double timeout; /* after which a child that builds the model and runs some frames has hung */
};

/* choice is as for a session. Adds the device to the model's targets, unless it is there. */
THNEED_CHECKED thneed_status testbed_open(struct arena *arena, const char *choice, thneed_model *model,
                                          struct testbed *testbed);
/* With time for the programs that have no binary yet. */
double testbed_timeout(const struct testbed *testbed, const thneed_model *model);
/* For the programs that lack one. */
THNEED_CHECKED thneed_status testbed_take_binaries(struct arena *arena, const struct testbed *testbed,
                                                   thneed_model *model);
/* Races whole frames, for about that many seconds. */
THNEED_CHECKED thneed_status testbed_race(struct arena *arena, const struct testbed *testbed,
                                          const thneed_model *baseline, const thneed_model *candidate,
                                          double seconds, struct race_result *result);
