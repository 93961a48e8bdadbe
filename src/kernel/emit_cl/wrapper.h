/* A kernel that calls the original, from its own source, with its scalars and sizes as constants. */
#pragma once

#include "kernel/emit_cl/signature.h"

struct wrapping {
    const struct kernel *kernel;
    const struct program *program;
    /* Several launches, with the same sizes, become one with a further axis. */
    const struct launch *const *launches;
    size_t launch_count;
    size_t extent[3]; /* the work-items to run of each */
    bool bakes_integers, bakes_floats, may_restrict;
};

/* Whether one launch of a wrapper can give the kernel either of these arguments. */
bool can_choose_between(const struct parameter *parameter, const struct argument *a,
                        const struct argument *b);
/* Only if the kernel cooperates does the result need the original's local size. */
struct generated write_wrapper(struct arena *arena, const thneed_model *model,
                               const struct wrapping *wrapping);
/* The program's source, for a kernel that follows it to call this one. */
void write_callee(struct arena *arena, FILE *out, const struct kernel *kernel, const struct program *program);
