#include "compile/lift/taint.h"
#include "compile/tile/flow.h"

bool is_data(const struct taint *taint, LLVMValueRef value)
{
    return table_get(&taint->is_data, (uintptr_t)value) != NONE;
}

/* Tables, scalars and sizes are the same in every frame. */
static bool is_fixed_memory(const struct item *item, LLVMValueRef pointer)
{
    while (LLVMIsAGetElementPtrInst(pointer) || LLVMIsAConstantExpr(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    bool is = LLVMIsAGlobalVariable(pointer) && LLVMIsGlobalConstant(pointer);
    ENUMERATE (index, argument, item->variant->command->launch.arguments)
        is |= argument->kind == ARGUMENT_SCALAR &&
              pointer == LLVMGetParam(item->function, (unsigned)(PARAMETER_ARGUMENTS + index));
    return is;
}

struct taint find_taint(const struct item *item)
{
    struct taint taint = {.item = item};
    block_list blocks = order_blocks(item->function);
    EACH (block, blocks)
        for (LLVMValueRef at = LLVMGetFirstInstruction(*block); at; at = LLVMGetNextInstruction(at))
            *APPEND(&memory, taint.instructions) = at;
    for (size_t count = NONE; count != taint.is_data.count;) {
        count = taint.is_data.count;
        EACH (at, taint.instructions) {
            bool is = LLVMIsALoadInst(*at) && !is_fixed_memory(item, LLVMGetOperand(*at, 0));
            for (int i = 0; i < LLVMGetNumOperands(*at); i++)
                is |= is_data(&taint, LLVMGetOperand(*at, (unsigned)i));
            if (is)
                table_set(&taint.is_data, &memory, (uintptr_t)*at, 0);
        }
    }
    return taint;
}

uint8_t type_code(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    unsigned width = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
    return kind == LLVMFloatTypeKind    ? FLOAT
           : kind == LLVMDoubleTypeKind ? REAL + 64
           : width <= 64                ? (uint8_t)width
                                        : 0;
}

bool has_elements(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return type_code(LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type) % REAL ==
           8 * ELEMENT_SIZE;
}

bool only_moves(const struct taint *taint, LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMPHI:
    case LLVMFreeze:
    case LLVMShuffleVector:
        return true;
    case LLVMBitCast:
        return has_elements(instruction) == has_elements(LLVMGetOperand(instruction, 0));
    case LLVMSelect:
        return !is_data(taint, LLVMGetOperand(instruction, 0));
    case LLVMExtractElement:
    case LLVMInsertElement:
        return has_elements(instruction) &&
               !is_data(taint, LLVMGetOperand(instruction, (unsigned)LLVMGetNumOperands(instruction) - 1));
    default:
        return false;
    }
}

unsigned count_operands(LLVMValueRef instruction)
{
    return (unsigned)LLVMGetNumOperands(instruction) - (LLVMIsACallInst(instruction) != NULL);
}

static bool is_lanewise(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool is = (LLVMIsABinaryOperator(instruction) && opcode != LLVMFRem && !divides(opcode)) ||
              LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) || opcode == LLVMSelect ||
              opcode == LLVMFNeg || lanewise_intrinsic(instruction);
    for (unsigned i = 0; is && i < count_operands(instruction); i++)
        is = type_code(LLVMTypeOf(LLVMGetOperand(instruction, i)));
    return is && type_code(LLVMTypeOf(instruction));
}

bool writes_block(LLVMValueRef instruction)
{
    return LLVMIsAMemIntrinsic(instruction) != NULL;
}

static const char *find_obstacle(const struct taint *taint, LLVMValueRef at)
{
    if (LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at))
        return "it has atomics";
    if (!is_data(taint, at))
        return NULL;
    if (LLVMIsATerminatorInst(at))
        return "its data decides a branch";
    if (LLVMTypeOf(at) == POINTER || writes_block(at))
        return "its data decides an address";
    if (LLVMIsALoadInst(at) || LLVMIsAStoreInst(at))
        return has_elements(LLVMIsALoadInst(at) ? at : LLVMGetOperand(at, 0))
                   ? NULL
                   : "its data is not all of 32 bits";
    if (only_moves(taint, at))
        return has_elements(at) || type_code(LLVMTypeOf(at)) ? NULL : "its data is not all of 32 bits";
    return is_lanewise(at) ? NULL : "it divides its data as integers, or takes it apart";
}

thneed_status check_obliviousness(const struct item *item)
{
    struct taint taint = find_taint(item);
    EACH (at, taint.instructions)
        if (find_obstacle(&taint, *at))
            return FAIL(THNEED_ERROR_UNSUPPORTED, "%s", find_obstacle(&taint, *at));
    return THNEED_OK;
}
