/* What the supervising process hands the one that does the work. */
#pragma once

#include "distill/options.h"

/* In memory that both share, so that it survives a crash. */
struct progress {
    struct distill_outcome outcome;
    bool is_poisoning; /* so poison is to blame if the work ends now */
};

struct job {
    const struct distill_options *options;
    bool may_poison;
    struct progress *progress;
};
