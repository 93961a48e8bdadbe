/* What each pass gained, on stdout. */
#pragma once

#include "optimize/optimize.h"

THNEED_CHECKED thneed_status print_outcome_table(const struct optimize_outcome *outcome);
THNEED_CHECKED thneed_status print_outcome_json(const struct optimize_outcome *outcome);
