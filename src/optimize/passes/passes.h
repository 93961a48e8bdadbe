/* The passes, a file each, in the order in which they run. */
#pragma once

#include "optimize/core/optimizer.h"

/* NAME.cl takes the place of the source of the launches of the kernel NAME. */
pass_function try_user_kernels;

/* Replaces all launches that the compiler can lift to statements by its tiled kernels, with their layouts and
 * packed weights. */
pass_function tile_launches;

/* Drops the commands whose results nobody uses. None of them can write a byte that, on any input, reaches an
 * output, the state or a launch with side effects. */
pass_function drop_dead_commands;

/* Runs once what depends on no input and no state.
 *
 * A cell is constant at some point of the frame if it has the same bytes there in every frame, and a command
 * is constant if it reads and leaves only such cells. Readers of constant results are given snapshots of
 * them, as weights. Where a result has to be in its old place, as for an update in place, a copy from the
 * snapshot replaces the launch. The constant commands that are then unneeded go. */
pass_function fold_constants;

/* Makes one launch of consecutive launches of a kernel, of which none touches what another writes. */
pass_function merge_launches;

/* Makes one kernel of consecutive launches in which each work-item meets only its own earlier results. */
pass_function fuse_launches;

/* Lets one work-item do the work of several that take the same branches. What they share is then computed and
 * loaded once, their sums no longer wait for each other, and each keeps its own order of operations. */
pass_function widen_launches;

/* Gives a launch a kernel of its own, with its scalars and sizes as constants, its buffers marked as not
 * aliasing, and without the work-items that write nothing. */
pass_function bake_scalars;

/* Tries other local sizes where the work-items are independent, so that no grouping can change a result. */
pass_function search_local_sizes;

/* Plans memory. A value that lives within a frame moves to a pool, where it shares bytes with values of other
 * times. What remains of each allocation is trimmed to the bytes in use. No byte passes between values, so no
 * command can tell. */
pass_function plan_memory;

/* Races the two ways of submitting a frame. The present one stays unless the other is faster beyond noise. */
pass_function choose_way_to_submit;
