/* What a pass is given. */
#pragma once

#include "analysis/launches/launches.h"
#include "base/clock.h"
#include "trial/feed.h"

/* Which launches can be changed, for every input and on any driver, without a change in their results. */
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

/* The original's results, which every changed model must give. */
struct reference {
    const struct testbed *testbed;
    double tolerance;

    enum perturbation perturbation;
    size_t frame_count;
    struct bytes results; /* for each frame: its outputs, and a digest of the state after it */
};

/* The reference comes with its testbed and tolerance. Runs the original, on frames that are as unlike the
 * recorded ones as it can take, and on as many as the optimizer's budget allows. */
THNEED_CHECKED thneed_status reference_take(struct arena *arena, const thneed_model *model, double budget,
                                            struct reference *reference);
/* Fails with the first difference. The arena only lends its way of ending when memory runs out. */
THNEED_CHECKED thneed_status reference_check(const struct arena *arena, const struct reference *reference,
                                             const thneed_model *model);

/* The user's own kernels, from --kernels. */
struct user_kernel {
    const char *name, *source;
};

struct user_kernels {
    const char *folder;
    LIST(struct user_kernel) list;
};

/* Fills the list. Fails if the folder cannot be read, has no kernel, or has one that the model does not
 * launch. */
THNEED_CHECKED thneed_status read_user_kernels(struct arena *arena, const thneed_model *model,
                                               struct user_kernels *kernels);

/* NULL unless the command is a launch of one of them. */
const struct user_kernel *find_user_kernel(const struct user_kernels *kernels, const struct command *command);

/* What a pass is given. Each part has its operations in its own header. */
struct optimizer {
    struct arena *arena; /* ends the process when it is exhausted */
    struct reporter *reporter;
    struct testbed *testbed;
    struct kernel_cache *kernels;
    struct eligibility *eligibility;
    const struct reference *reference;
    const struct user_kernels *user_kernels;

    double tolerance;
    double race_seconds; /* for a race of whole frames */
    bool ignores_timing;
    double deadline; /* of the present pass, by clock_seconds */
};

static inline bool has_time(const struct optimizer *optimizer)
{
    return clock_seconds() < optimizer->deadline;
}

/* A pass edits a copy of the best model so far and keeps its effects true. It gives the number of things that
 * it changed. The caller tidies and validates the copy, checks its results, and keeps it if it has gained. */
typedef size_t pass_function(const struct optimizer *optimizer, struct analyzed_model *analyzed);
