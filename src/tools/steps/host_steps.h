/* The host steps that a user supplies as a shared object. The arena must not give NULL. */
#pragma once

#include "graph/variation.h"

struct host_steps {
    struct arena *arena;
    const thneed_model *model;
    const char *path;
    __typeof__(thneed_host_step) *compute;
    entry_set *input_entries, *output_entries;   /* those that use each port */
    bool *is_computed_input, *is_passing_output; /* the steps give the ones, and the others only feed them */
};

THNEED_CHECKED thneed_status host_steps_load(struct arena *arena, const thneed_model *model, const char *path,
                                             struct host_steps *steps);

/* Where each port's bytes are in the present frame. NULL for those that nobody has a place for. */
struct port_places {
    entry_set entries;
    void **inputs, **outputs;
};

/* Does nothing if the frame has no input in that stage. */
THNEED_CHECKED thneed_status host_steps_run(const struct host_steps *steps, size_t stage,
                                            struct port_places places);
/* Against what the app's own steps gave. This runs in a child, so the steps' state stays fresh. */
THNEED_CHECKED thneed_status host_steps_check(const struct host_steps *steps, const char *model_path);
