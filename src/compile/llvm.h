/* LLVM's C interface, in the process's one context and with one builder. Each program is compiled in a
 * process of its own, so nothing is freed. */
#pragma once

#include "kernel/text.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

extern struct arena memory;
extern LLVMBuilderRef builder;

#define I1 LLVMInt1Type()
#define I32 LLVMInt32Type()
#define I64 LLVMInt64Type()
#define POINTER LLVMPointerTypeInContext(LLVMGetGlobalContext(), 0)

#define EACH_FUNCTION(function, module)                                                                      \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;                                     \
         function = LLVMGetNextFunction(function))
#define EACH_BLOCK(block, function)                                                                          \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;                                  \
         block = LLVMGetNextBasicBlock(block))

typedef LIST(LLVMValueRef) value_list;
/* As they are now, so that the caller may add and erase some. */
value_list list_instructions(LLVMValueRef function);
#define EACH_INSTRUCTION(instruction, function)                                                              \
    for (value_list instruction##s = list_instructions(function); instruction##s.items;                      \
         instruction##s.items = NULL)                                                                        \
        EACH (instruction, instruction##s)

const char *name_of(LLVMValueRef value);
/* Empty unless the instruction is a call. */
const char *callee_name(LLVMValueRef instruction);

size_t size_of(LLVMModuleRef module, LLVMTypeRef type);

static inline LLVMValueRef number(size_t value)
{
    return LLVMConstInt(I64, value, false);
}

LLVMValueRef build_offset(LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef build_load(LLVMTypeRef type, LLVMValueRef pointer, size_t offset);
LLVMValueRef build_call(LLVMValueRef function, LLVMValueRef *arguments, size_t count);
LLVMValueRef build_intrinsic(const char *name, LLVMTypeRef *overloads, size_t overload_count,
                             LLVMValueRef *arguments, size_t count);
/* In the function that is being built. */
LLVMBasicBlockRef new_block(void);
void replace_instruction(LLVMValueRef instruction, LLVMValueRef replacement);

/* Replaces an operation on floats by one with just those flags. */
void limit_freedom(LLVMValueRef operation, LLVMFastMathFlags flags);

unsigned attribute_kind(const char *name);
void add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
/* Has it go into its callers, and then away. */
void make_inline(LLVMValueRef function);
/* Without a machine, loops are neither vectorized nor partly unrolled. */
void run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine);

/* What one index of a getelementptr adds: so many bytes, and so many for each of its units. */
struct address_step {
    size_t offset, scale;
};
struct address_step address_step(LLVMModuleRef module, LLVMValueRef address, unsigned operand);
/* The operands of a function's metadata of that kind. Without any, there are no items. */
value_list function_metadata(LLVMValueRef function, const char *kind);
/* Each after those that lead to it, but for a loop's way back. */
typedef LIST(LLVMBasicBlockRef) block_list;
block_list order_blocks(LLVMValueRef function);
