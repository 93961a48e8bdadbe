/* What thneed minmax prints. */
#pragma once

#include "calibrate/ranges.h"
#include "cli/tool.h"

THNEED_CHECKED thneed_status print_ranges(struct tool *tool, const struct ranges *ranges);
