/* A model against its recorded frames. All of it runs in child processes, so a crash is a finding. The arena
 * must end the process when it is exhausted. */
#pragma once

#include "analysis/analysis.h"
#include "trial/chosen_device.h"
#include "trial/comparison.h"

/* The first launch that does not leave the recorded memory behind. */
struct culprit {
    bool has_hashes; /* without them, nothing can be said */
    size_t frame;
    size_t command;  /* NONE if all launches agree */
    bool is_erratic; /* it also differs between two runs here */
};

enum response { RESPONSE_UNTRIED, RESPONSE_NONE, RESPONSE_SEEN, RESPONSE_ERRATIC };

struct verification {
    struct chosen_device device;
    struct difference *differences; /* for each frame, for each output */
    size_t first_wrong_frame;       /* NONE if all are within the tolerance */
    struct culprit culprit;
    double replay_seconds; /* with the start */
    /* Whether changing an input changed any output, and whether an output changed with any input. */
    enum response *of_inputs, *of_outputs;
    const char *response_failure; /* why that could not be found out, or NULL */
};

THNEED_CHECKED thneed_status verify_model(struct arena *arena, const thneed_model *model, const char *device,
                                          double tolerance, progress_callback *show_progress,
                                          struct verification *verification);
/* Its last step. */
THNEED_CHECKED thneed_status test_response(struct arena *arena, const thneed_model *model,
                                           struct verification *verification);
