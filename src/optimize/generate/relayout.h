/* Constant weights, laid out again so that the lanes of a bundle load them as vectors. */
#pragma once

#include "kernel/emit_cl/bundle.h"
#include "optimize/search/proposal.h"

/* Sets is_packed for the parameters that allow it. */
void decide_packings(const struct request *request, struct bundle *bundle);
/* Adds the new weights to the model. */
void pack_weights(const struct request *request, struct bundle *bundle);
