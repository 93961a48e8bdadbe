/* What replay prints while it runs. */
#pragma once

#include "base/error.h"

/* One line on stdout for what an output holds in one frame. */
void print_output_summary(size_t frame, const thneed_port *port, const void *data);
/* THNEED_DEBUG, as openpilot's users know it: 1 lists each launch on stderr, and 2 adds its arguments. */
THNEED_CHECKED thneed_status print_launches_if_asked(thneed_session *session);
