/* The range of each tensor over a data set. */
#pragma once

#include "tools/calibrate/parts.h"

struct calibration {
    const char *device;
    size_t jobs, record_limit;
    percent_list percents;
    bool resets, closes_loops, has_channels;
};

/* data is as for data_set_open. The arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status calibrate(struct arena *arena, const thneed_model *model, word_list data,
                                       const struct calibration *request, struct ranges *ranges);
