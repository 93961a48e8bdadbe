/* Runs once what depends on no input and no state.
 *
 * A cell is constant at some point of the frame if it has the same bytes there in every frame, and a command
 * is constant if it reads and leaves only such cells. Readers of constant results are given snapshots of
 * them, as weights. Where a result has to be in its old place, as for an update in place, a copy from the
 * snapshot replaces the launch. The constant commands that are then unneeded go. */
#pragma once

#include "optimize/core/optimizer.h"

pass_function fold_constants;
