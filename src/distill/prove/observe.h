#pragma once

#include "distill/prove/usage.h"
#include "distill/prove/verify.h"

/* After verify_frames on the same session. Unless it may poison memory, and the kernels are deterministic,
 * nothing is found to be scratch or unused. */
THNEED_CHECKED thneed_status observe_usage(struct arena *arena, struct subject subject,
                                           const struct verification *verification, bool may_poison,
                                           struct notes *notes, struct usage *usage);
