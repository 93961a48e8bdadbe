/* What a pass is given. Each part has its operations in its own header. */
#pragma once

#include "base/clock.h"
#include "optimize/core/eligibility.h"
#include "optimize/core/reference.h"
#include "optimize/core/user_kernels.h"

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
