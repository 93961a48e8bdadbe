/* The programs, sizes and effects of launches whose kernels a pass has written. */
#pragma once

#include "kernel/emit_cl/signature.h"
#include "optimize/search/proposal.h"

/* Built in one step, or with linked_like compiled and then linked with that program's options. */
size_t add_program(const struct request *request, const char *source, const char *options,
                   const struct program *linked_like);
/* With the sequence's effect, and a local size that is a good first guess. */
struct proposal propose_generated(const struct request *request, struct generated generated,
                                  const char *options);
/* For a kernel that is written again from its values: the options of the launch's that still apply. */
const char *regenerated_options(struct arena *arena, const thneed_model *model, size_t command,
                                bool may_relax);
/* Only a retry relaxes arithmetic, since the values already show what the compiler made of that. */
struct proposal propose_regenerated(const struct request *request, struct generated generated);
