/* The compiler's service to the toolbox: kernels as the values that its analyses work on. */
#pragma once

#include "compile/llvm.h"

/* Each of the module's kernels, as pack_kernel has it. */
void write_kernels(LLVMModuleRef module, FILE *out);
