/* A kernel's signature and blocks, out of a module in LLVM's text form. */
#pragma once

#include "kernel/ir/ir.h"

/* Fails, with the reason, on whatever it does not fully understand. */
THNEED_CHECKED thneed_status ir_read_kernel(struct arena *arena, const char *module, const char *name,
                                            struct kernel *kernel);
