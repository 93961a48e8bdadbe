/* From a program's source to its kernels as values. */
#pragma once

#include "base/table.h"
#include "graph/model.h"
#include "kernel/ir/ir.h"

/* thneed-compiler, which is a program of its own since it links LLVM. */
THNEED_CHECKED thneed_status find_compiler(struct arena *arena, const char **path);

struct imported {
    struct bytes kernels;
    const char *problem;
};

/* Starts as zeros. With it, each program goes through the compiler once, even one that fails. */
struct front_end {
    const char *macros, *problem; /* that clang predefines, or why it does not run */
    LIST(struct imported) programs;
    struct table by_program;
};

/* NULL if the compiler runs. */
const char *front_end_problem(struct arena *arena, struct front_end *front_end);
/* Fails for a program that has no single source, or whose code depends on the driver that builds it. */
THNEED_CHECKED thneed_status import_program(struct arena *arena, struct front_end *front_end,
                                            const struct program *program, struct bytes *kernels);
/* Fails, with the reason, on whatever it does not fully understand. */
THNEED_CHECKED thneed_status import_kernel(struct arena *arena, struct bytes kernels, const char *name,
                                           struct kernel *kernel);

/* How the compiler hands a kernel over, or what stands in the way of that. */
void pack_kernel(FILE *out, struct kernel *kernel, const char *problem);
/* Gives that problem, or NULL. */
const char *unpack_kernel(struct arena *arena, struct bytes kernels, const char *name, struct kernel *kernel);

/* What is proven of a source as clang sees it would not hold where a driver's macros lead to other code. */
struct guard {
    struct arena *arena;
    const char *predefined; /* as clang lists its macros */
    word_list options;      /* from read_options */
};

/* The same lines, but such that they fail to compile if they depend on the driver. */
const char *guard_source(const struct guard *guard, const char *source);
