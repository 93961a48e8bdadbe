/* The user's own kernels, from --kernels. */
#pragma once

#include "graph/model.h"

struct user_kernel {
    const char *name, *source;
};

struct user_kernels {
    const char *folder;
    LIST(struct user_kernel) list;
};

/* Fills the list. Fails if the folder cannot be read, has no kernel, or has one that the model does not
 * launch. */
THNEED_CHECKED thneed_status read_user_kernels(struct arena *arena, const thneed_model *model,
                                               struct user_kernels *kernels);

/* NULL unless the command is a launch of one of them. */
const struct user_kernel *find_user_kernel(const struct user_kernels *kernels, const struct command *command);
