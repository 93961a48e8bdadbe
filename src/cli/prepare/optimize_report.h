/* What each pass gained, as a table or as JSON. */
#pragma once

#include "cli/common/subcommand.h"
#include "optimize/optimize.h"

THNEED_CHECKED thneed_status print_outcome(struct tool *tool, const struct optimize_outcome *outcome);
