/* An app may make its first input a reference picture, or the start of a running average. A model holds the
 * result as weights or initial state, which is right for the recorded run only. */
#pragma once

#include "distill/ports/assemble.h"

struct context;

/* Runs the set-up again with other data in that input's place, and warns if it leaves something else. */
THNEED_CHECKED thneed_status check_first_input(struct arena *arena, struct context *context,
                                               const struct assembly *assembly, struct notes *notes);
