/* The first look at the device and the model. */
#pragma once

#include "optimize/optimizer.h"

/* Fills in what the optimizer knows of the device, and gives the first version, with each launch's time. */
THNEED_CHECKED thneed_status take_in(struct optimizer *optimizer, const thneed_model *model,
                                     struct version *version);
