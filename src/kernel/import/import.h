/* From a program's source to its kernels as values. */
#pragma once

#include "base/table.h"
#include "graph/model.h"
#include "kernel/ir/ir.h"

/* From a program's source to LLVM's text form, by running clang. */
struct compilation {
    const char *module, *problem; /* one of the two */
};

/* Starts as zeros. With it, each program goes through clang once, even one that fails. */
struct clang_cache {
    bool was_probed;
    const char *macros; /* that clang predefines; NULL if it does not run */
    LIST(struct compilation) compilations;
    struct table by_program;
};

/* THNEED_CLANG, or else clang-15. */
const char *clang_command(void);
bool clang_runs(struct arena *arena, struct clang_cache *cache);
/* Fails for a program that has no single source, or whose code depends on the driver that builds it. */
THNEED_CHECKED thneed_status clang_compile(struct arena *arena, struct clang_cache *cache,
                                           const struct program *program, const char **module);

/* What is proven of a source as clang sees it would not hold where a driver's macros lead to other code. */
struct guard {
    struct arena *arena;
    const char *predefined; /* as clang lists its macros */
    word_list options;      /* from read_options */
};

/* The same lines, but such that they fail to compile if they depend on the driver. */
const char *guard_source(const struct guard *guard, const char *source);

/* A kernel's signature and blocks, out of a module in LLVM's text form.
 * Fails, with the reason, on whatever it does not fully understand. */
THNEED_CHECKED thneed_status ir_read_kernel(struct arena *arena, const char *module, const char *name,
                                            struct kernel *kernel);
