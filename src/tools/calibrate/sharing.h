/* What sessions may share, and what records may pass on to each other. */
#pragma once

#include "analysis/analysis.h"

/* Whether it is proven that nothing writes the allocations that trust_weights would share. */
bool weights_are_constant(const struct analysis *analysis);
/* Weights are what no recorded frame changed. Those that a launch may write, and a later frame read, are
 * state that the capture did not see move. Gives the tensor that writes them, or NULL. The arena must end the
 * process when it is exhausted. */
const struct tensor *find_hidden_state(struct arena *arena, const struct analysis *analysis);
/* The number of one that prints or uses its program's variables, which all sessions share. Else NONE. */
size_t find_pinned_launch(const struct analysis *analysis);
