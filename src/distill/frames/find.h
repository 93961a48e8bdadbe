#pragma once

#include "distill/frames/frames.h"
#include "distill/frames/period.h"

/* Cuts the period into frames and adds those before it. Without a period, it guesses at two frames or one. */
THNEED_CHECKED thneed_status find_frames(const struct trace *trace, const struct period *period,
                                         struct frames *frames);
/* How many frames it takes to see the data change so often; 0 is no limit. */
size_t count_frames_within(const struct frames *frames, size_t limit);
