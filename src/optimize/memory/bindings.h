/* What the model tells the runtime about using the caller's objects in place of its own memory. */
#pragma once

#include "analysis/effects/analyzed_model.h"

/* Marks the transfers that are proven direct.
 *
 * The runtime also stands in for an allocation that merely seems to be a port's alone (see its bypasses),
 * and a pass that trims it or takes other uses away can make it seem so. This rules that out where a
 * footprint shows that the input may be written, or that the output may keep bytes of an earlier frame. */
void update_bindings(struct arena *arena, struct analyzed_model *analyzed);
