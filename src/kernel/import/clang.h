/* From a program's source to LLVM's text form, by running clang. */
#pragma once

#include "base/table.h"
#include "graph/model.h"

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
