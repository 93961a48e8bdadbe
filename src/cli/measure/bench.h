/* What thneed bench measures. Times are in seconds. */
#pragma once

#include "cli/common/subcommand.h"

enum load_phase { LOAD_FILE, LOAD_DRIVER, LOAD_PROGRAMS, LOAD_SESSION, LOAD_PHASE_COUNT };

struct measurement {
    const char *input;
    double load[LOAD_PHASE_COUNT], first_frame;
    size_t programs, programs_without_binary;
    size_t warm_up_frames;
    LIST(double) latencies; /* sorted; at least one */
    size_t peak_resident, device_memory;
};

/* About the tool's session. */
THNEED_CHECKED thneed_status bench_print(struct tool *tool, const struct measurement *measurement);
