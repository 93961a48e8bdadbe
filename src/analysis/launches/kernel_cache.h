/* The kernels of a model's launches as IR. Each is read once. */
#pragma once

#include "analysis/launches/reporter.h"
#include "kernel/import/clang.h"
#include "kernel/ir/ir.h"

struct kernel_cache {
    struct arena *arena; /* ends the process when it is exhausted */
    const struct reporter *reporter;

    struct clang_cache clang;
    LIST(const struct kernel *) kernels; /* NULL for one that cannot be read */
    struct table by_program_and_name;
};

/* NULL if the kernel cannot be read, which is explained once, or does not suit the launch's arguments. */
const struct kernel *read_kernel(struct kernel_cache *cache, const thneed_model *model,
                                 const struct launch *launch);

/* Equal for launches that differ only in the memory that they are given. */
uint64_t launch_shape_hash(const thneed_model *model, const struct launch *launch);
