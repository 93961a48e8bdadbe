/* What thneed minmax prints. */
#pragma once

#include "cli/common/subcommand.h"
#include "tools/calibrate/parts.h"

THNEED_CHECKED thneed_status print_ranges(struct tool *tool, const struct ranges *ranges);
