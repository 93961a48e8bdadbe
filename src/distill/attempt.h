/* The steps from frames to a published model. */
#pragma once

#include "distill/frames/frames.h"
#include "distill/job.h"

struct context;

/* A step that finds the frames wrongly cut ends the attempt and sets *recut, with or without a failure. */
THNEED_CHECKED thneed_status attempt_model(struct arena *arena, const struct job *job,
                                           struct context *context, const struct frames *frames,
                                           struct recut *recut);
