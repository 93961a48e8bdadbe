/* Running a candidate beside its site's launches, apart from the rest of the frame. */
#pragma once

#include "optimize/search/site.h"

struct trial {
    const struct optimizer *optimizer;
    const thneed_model *model;
    const struct site *site;
    const struct launch *candidate;
};

/* Replies whether the candidate leaves the same bytes as the run. */
child_job compare_in_trial;
/* Replies with the timings of the site's best, or else its run, and of the candidate. */
child_job race_in_trial;
