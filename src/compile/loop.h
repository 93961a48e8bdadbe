/* Loops, and the routines whose parts share one among them. */
#pragma once

#include "compile/llvm.h"

/* It makes at least one trip. The builder stands after its counter, where more phis may follow. */
struct loop {
    LLVMValueRef counter, end;
    LLVMBasicBlockRef before, header;
};
struct loop begin_loop(LLVMValueRef start, LLVMValueRef end);
void end_loop(struct loop loop, LLVMValueRef step);

/* The function of a struct routine. */
struct routine_draft {
    LLVMValueRef function, call, arguments, scratch;
};
struct routine_draft begin_routine(LLVMModuleRef module, const char *label);
/* Over the part's share of so many jobs. The routine returns if that is empty. */
struct loop begin_share(const struct routine_draft *routine, LLVMValueRef jobs);
/* Adds the struct routine by that name. */
void end_routine(const struct routine_draft *routine, const char *name, double cycles, size_t jobs,
                 size_t scratch_size);
