/* From a program's source to LLVM's text form, by running clang. */
#pragma once

#include "base/table.h"
#include "graph/model.h"

struct compilation {
    const char *module, *problem; /* one of the two */
};

/* Starts as zeros. With it, each program goes through clang once, even one that fails. */
struct clang_cache {
    LIST(struct compilation) compilations;
    struct table by_program;
};

/* THNEED_CLANG, or else clang-15. */
const char *clang_command(void);
/* NULL if it does not run. */
const char *clang_list_macros(struct arena *arena);
/* Fails for a program that has no single source, or whose code depends on the driver that builds it. */
THNEED_CHECKED thneed_status clang_compile(struct arena *arena, struct clang_cache *cache, const char *macros,
                                           const struct program *program, const char **module);
