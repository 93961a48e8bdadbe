/* From LLVM's values to a kernel's. Only the first problem counts. */
#pragma once

#include "base/table.h"
#include "compile/llvm.h"
#include "kernel/ir/ir.h"

struct ir_reader {
    LLVMModuleRef module;
    struct kernel *kernel;
    const char *problem;
    struct table indexes; /* of values and of blocks, by address */
};

void ir_refuse(struct ir_reader *reader, const char *problem);
struct ir_type ir_read_type(struct ir_reader *reader, LLVMTypeRef type);
struct value *ir_new_value(struct ir_reader *reader, enum opcode opcode, struct ir_type type);
struct value *ir_integer(struct ir_reader *reader, unsigned bits, uint64_t number);
/* A parameter or an instruction is undefined until its turn comes. */
struct value *ir_read_value(struct ir_reader *reader, LLVMValueRef original);
/* Appends it to the last block. */
void ir_place(struct ir_reader *reader, struct value *value);

/* Both give false if it has no effect and can be left out. A call may become another opcode. */
bool ir_resolve_call(struct ir_reader *reader, struct value *call, LLVMValueRef callee);
bool ir_read_instruction(struct ir_reader *reader, LLVMValueRef instruction, struct value *value);
