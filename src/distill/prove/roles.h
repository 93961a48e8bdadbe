/* Weights, state or scratch? The executor keeps all memory from frame to frame whatever its role, so a wrong
 * label costs nothing. Only leaving bytes out of the file can do harm, and that needs the poison's word. */
#pragma once

#include "distill/prove/usage.h"

/* Both give the layout's allocations with ranges, which point into the initial bytes. */
const struct allocation *assign_state(struct arena *arena, const struct layout *layout,
                                      const struct initial_bytes *initial);
/* Zeroes scratch in the initial bytes, since a copy would double the weights that lie beside it. */
const struct allocation *assign_roles(struct arena *arena, const struct layout *layout,
                                      const struct usage *usage, struct initial_bytes *initial);

/* Where most weights are used only every few frames, by turns, those frames are the layers of one longer
 * frame. */
struct recut recut_by_alike_layers(struct arena *arena, const struct layout *layout,
                                   const struct usage *usage, const struct initial_bytes *initial,
                                   struct notes *notes);
