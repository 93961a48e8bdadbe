/* From a model to a faster and smaller one with the same results. See docs/optimize.md. */
#pragma once

#include "graph/model.h"

enum { PASS_COUNT = 11 };

struct optimize_options {
    const char *output, *device, *kernel_folder;
    double budget, tolerance;
    bool is_skipped[PASS_COUNT];
    bool ignores_timing, is_verbose;
};

struct model_figures {
    double seconds;
    size_t launches, scratch_bytes, weights_bytes;
};

struct pass_outcome {
    size_t changes;
    const char *verdict; /* why the pass left the model as it was; NULL if its changes were kept */
    struct model_figures after;
};

struct optimize_outcome {
    struct model_figures before, after;
    struct pass_outcome passes[PASS_COUNT];
    size_t peak_live_bytes, checked_frames;
};

const char *pass_name(size_t pass);

/* Writes the file, and proves it by running it. The caller commits it. The model's arena, which must end the
 * process when it is exhausted, takes all that is made on the way. This process must not have used OpenCL. */
THNEED_CHECKED thneed_status optimize(thneed_model *model, const struct optimize_options *options,
                                      struct pending_file *file, struct optimize_outcome *outcome);
