/* Poison in place of an index or a loop count can crash or hang a kernel, and on a CPU device its process. */
#pragma once

#include "distill/prove/observe.h"

/* observe_usage with poison, under a time limit that ends the process. *is_poisoning is for the process that
 * supervises this one: it is set from the start until that has succeeded. */
THNEED_CHECKED thneed_status observe_usage_guarded(struct arena *arena, struct subject subject,
                                                   const struct verification *verification,
                                                   bool *is_poisoning, struct notes *notes,
                                                   struct usage *usage);
