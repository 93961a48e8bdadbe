#pragma once

#include "distill/job.h"

/* Reads the journal, finds its frames, and tries ways of cutting them until one gives a model. */
THNEED_CHECKED thneed_status work(const struct job *job);
