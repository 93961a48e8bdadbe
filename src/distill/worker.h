/* The part of distilling that uses OpenCL. */
#pragma once

#include "distill/distill.h"
#include "distill/draft.h"
#include "replay/opencl/context.h"

enum experiment { NO_EXPERIMENT, EXPERIMENT_POISON = 1 };

/* Shared with the supervising process. */
struct progress_board {
    struct distill_outcome outcome;
    enum experiment experiment; /* under way, and so to blame for a crash or a hang */
};

struct worker {
    const struct distill_options *options;
    struct progress_board *board;
    unsigned banned; /* experiments that ended an earlier worker */
};

THNEED_CHECKED thneed_status work(const struct worker *worker);

/* Its steps */

THNEED_CHECKED thneed_status apply_corrections(const struct distill_options *options, struct trace *trace,
                                               struct trace *second_run);
/* Writes the draft's model, proves that file, and moves it into place. */
THNEED_CHECKED thneed_status publish(const struct worker *worker, struct draft *draft);
THNEED_CHECKED thneed_status open_app_device(const struct target *target, struct context **context);
THNEED_CHECKED thneed_status fail_mismatch(const struct draft *draft, struct mismatch mismatch);
