/* An upload that the app makes near the end of a frame may not be used before the next, and so is attached to
 * that one. It shows by being absent from the first frame, which finds what the set-up left there. */
#pragma once

#include "distill/memory/layout.h"

/* The layout with each such upload moved back to the end of its own frame. */
struct layout move_late_writes(struct arena *arena, const struct layout *layout);
