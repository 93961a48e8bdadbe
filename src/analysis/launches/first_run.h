/* What one run of a model shows: how long each command takes, and which programs may have side effects. */
#pragma once

#include "analysis/effects/analyzed_model.h"
#include "trial/testbed.h"

/* Opens the testbed and fills in its times. Gives a copy of the model without its direct transfers and launch
 * hashes, in which each launch counts as touching all that it is given. device is as for a session. */
THNEED_CHECKED thneed_status first_run(struct arena *arena, const char *device, const thneed_model *model,
                                       struct testbed *testbed, struct analyzed_model *analyzed);
