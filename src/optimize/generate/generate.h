/* The programs, sizes and effects of launches whose kernels a pass has written. */
#pragma once

#include "kernel/emit_cl/emit_cl.h"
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

/* Which work-items of a launch to bundle. */
struct choice {
    struct bundle bundle;
    double cost; /* for each work-item, against 1 for the kernel as it is */
    size_t order;
};

/* `plain` has the kernel and the launch. Rank 0 promises most, and 1 is the best of another kind. NULL if
 * there is none. */
const struct choice *choose_family(const struct request *request, struct arena *scratch, struct bundle plain,
                                   size_t width, size_t rank);

/* Constant weights, laid out again so that the lanes of a bundle load them as vectors. */

/* Sets is_packed for the parameters that allow it. */
void decide_packings(const struct request *request, struct bundle *bundle);
/* Adds the new weights to the model. */
void pack_weights(const struct request *request, struct bundle *bundle);

/* Proposals that wrap the original kernel.
 * With `relaxes`, the driver may also reorder and contract the arithmetic. */
struct proposal propose_wrapper(const struct request *request, bool relaxes);
