/* Which launches can be changed, for every input and on any driver, without a change in their results. */
#pragma once

#include "analysis/effects/analyzed_model.h"
#include "analysis/launches/kernel_cache.h"

struct eligibility {
    struct kernel_cache *kernels;
    bool may_round_differently; /* with a tolerance */
    bool divides_exactly;       /* as CPUs do */

    struct table generated;      /* the programs that passes have written, by their identity */
    struct table rounding_risks; /* 0 or 1, by program and launch_shape_hash */
};

void note_generated(struct eligibility *eligibility, const struct program *program);
/* Whether a pass has written the launch's program for it. */
bool is_generated(struct eligibility *eligibility, const struct analyzed_model *analyzed, size_t command);

/* NULL unless the launch's work-items can be dealt out anew, and its kernel written again. */
const struct kernel *rewritable_kernel(struct eligibility *eligibility, const struct analyzed_model *analyzed,
                                       size_t command);
/* NULL unless a wrapper gives the launch's results. */
const struct kernel *wrappable_kernel(struct eligibility *eligibility, const struct analyzed_model *analyzed,
                                      size_t command);
/* For --verbose: what rules these out, once for each traced kernel. */
void explain_obstacles(struct eligibility *eligibility, const struct analyzed_model *analyzed);
