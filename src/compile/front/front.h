/* From a program's sources to one module that has all the builtins that they call. */
#pragma once

#include "compile/llvm.h"
#include "graph/model.h"

/* For the analyses: as SPIR, which has the address spaces and no device's builtins. */
THNEED_CHECKED thneed_status list_portable_macros(struct bytes *macros);
THNEED_CHECKED thneed_status read_portable_source(struct bytes source, word_list options,
                                                  LLVMModuleRef *module);
/* OpenCL C, with options as a driver takes them. */
THNEED_CHECKED thneed_status read_source(struct bytes source, const char *options, enum fusing fusing,
                                         bool optimizes, LLVMModuleRef *module);

/* The builtins are PoCL's, so that they round as there, but for those in kernels/builtins. */
struct library {
    LLVMModuleRef own, pocl;
};

THNEED_CHECKED thneed_status library_open(bool may_round_otherwise, struct library *library);
/* Uses the library up. */
THNEED_CHECKED thneed_status read_program(struct library library, const struct program *program,
                                          enum fusing fusing, LLVMModuleRef *module);

/* Each builtin comes down to these, or to loads of globals with PoCL's names for ids and sizes. */
#define BARRIER "pocl.barrier"

/* The front end and PoCL's library must agree on how vectors are passed. */
#ifdef __aarch64__
#define FRONT_TARGET "--target=aarch64-unknown-linux-gnu"
#define POCL_LIBRARY "/usr/share/pocl/kernel-aarch64-unknown-linux-gnu-*.bc"
#else
#define FRONT_TARGET "--target=x86_64-pc-linux-gnu -march=haswell"
#define POCL_LIBRARY "/usr/share/pocl/kernel-x86_64-pc-linux-gnu-avx2.bc"
#endif
