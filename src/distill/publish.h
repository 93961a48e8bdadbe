#pragma once

#include "distill/job.h"
#include "distill/prove/verify.h"

/* Writes the model beside its target, verifies that file, moves it into place and prints the summary. The
 * context and the verification are those in which its first version ran. */
THNEED_CHECKED thneed_status publish(struct arena *arena, const struct job *job, struct context *context,
                                     struct assembly assembly, struct verification verification,
                                     struct notes *notes);
