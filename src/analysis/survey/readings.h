/* The kernels of a model's launches as values. Each program goes through clang once. */
#pragma once

#include "kernel/ir/ir.h"
#include "optimize/optimizer.h"

/* NULL, after an explanation, if the kernel cannot be read or does not suit the launch's arguments. */
const struct kernel *read_kernel(struct optimizer *optimizer, const thneed_model *model,
                                 const struct launch *launch);
/* Equal for launches that differ only in the memory that they are given. */
uint64_t launch_likeness(const thneed_model *model, const struct launch *launch);
