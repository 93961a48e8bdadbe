#include "compile/item/item.h"

static bool may_contract(LLVMValueRef value, LLVMOpcode opcode)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode &&
           LLVMGetFastMathFlags(value) & LLVMFastMathAllowContract;
}

/* As a code generator has it: a product that nothing else needs, in the same block. */
static bool can_fuse(LLVMValueRef product, LLVMValueRef sum)
{
    return may_contract(product, LLVMFMul) && !LLVMGetNextUse(LLVMGetFirstUse(product)) &&
           LLVMGetInstructionParent(product) == LLVMGetInstructionParent(sum);
}

static void replace_by_fma(LLVMValueRef instruction, LLVMValueRef factors, LLVMValueRef first,
                           LLVMValueRef term)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    replace_instruction(
        instruction,
        build_intrinsic("llvm.fma", &type, 1, (LLVMValueRef[]){first, LLVMGetOperand(factors, 1), term}, 3));
}

static LLVMValueRef negated_if(bool is_negated, LLVMValueRef value)
{
    return is_negated ? LLVMBuildFNeg(builder, value, "") : value;
}

void fuse_products(LLVMValueRef function)
{
    EACH_INSTRUCTION (at, function) {
        LLVMPositionBuilderBefore(builder, *at);
        bool subtracts = may_contract(*at, LLVMFSub);
        if (starts_with(callee_name(*at), "llvm.fmuladd")) {
            replace_by_fma(*at, *at, LLVMGetOperand(*at, 0), LLVMGetOperand(*at, 2));
        } else if (subtracts || may_contract(*at, LLVMFAdd)) {
            LLVMValueRef left = LLVMGetOperand(*at, 0), right = LLVMGetOperand(*at, 1);
            if (can_fuse(left, *at))
                replace_by_fma(*at, left, LLVMGetOperand(left, 0), negated_if(subtracts, right));
            else if (can_fuse(right, *at))
                replace_by_fma(*at, right, negated_if(subtracts, LLVMGetOperand(right, 0)), left);
        }
    }
    EACH_INSTRUCTION (at, function)
        if (LLVMIsABinaryOperator(*at) && LLVMCanValueUseFastMathFlags(*at))
            limit_freedom(*at, LLVMFastMathNone);
}
