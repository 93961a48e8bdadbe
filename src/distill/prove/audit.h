/* A model can reproduce every recorded frame and still be wrong for others. */
#pragma once

#include "distill/ports/assemble.h"

/* Warns of the signs of that, and fails for those that leave no doubt. It needs no device. */
THNEED_CHECKED thneed_status audit_model(struct arena *arena, const struct assembly *assembly,
                                         struct notes *notes);
