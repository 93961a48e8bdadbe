/* MODEL.steps: what the app's host steps took and gave in its first frames, for replay to check a user's step
 * with. It is a file of its own, since it holds the app's data and a model does not.
 *
 * After a checksum of the rest, each frame has its entry points and then all inputs and outputs. */
#pragma once

#include "graph/model.h"

#define STEP_SAMPLES_SUFFIX ".steps"

struct step_sample {
    entry_set entries;
    struct recorded_frame frame;
};
typedef LIST(struct step_sample) step_sample_list;

/* The arenas must not give NULL. */
THNEED_CHECKED thneed_status step_samples_write(struct arena *arena, const thneed_model *model,
                                                step_sample_list samples, const char *path);
/* They borrow the file's bytes. */
THNEED_CHECKED thneed_status step_samples_read(struct arena *arena, const thneed_model *model,
                                               struct bytes file, step_sample_list *samples);
