/* From a program's source to LLVM's text form, by running clang. */
#pragma once

#include "graph/model.h"

/* THNEED_CLANG, or else clang-15. */
const char *clang_command(void);
/* NULL if it does not run. */
const char *clang_list_macros(struct arena *arena);
/* Fails for a program that has no single source, or whose code depends on the driver that builds it. */
THNEED_CHECKED thneed_status clang_compile(struct arena *arena, const char *macros,
                                           const struct program *program, const char **module);
