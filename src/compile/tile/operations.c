#include "compile/tile/widener.h"

#include <string.h>

static size_t count_components(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

static LLVMTypeRef component_type(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

/* In OpenCL a division by 0 only gives some value, and lanes that do not run divide as well. */
static LLVMValueRef build_division(LLVMOpcode opcode, LLVMValueRef dividend, LLVMValueRef divisor)
{
    LLVMValueRef minus_one = LLVMConstAllOnes(LLVMTypeOf(divisor)), one = LLVMConstNeg(minus_one);
    divisor = LLVMIsConstant(divisor) ? divisor : LLVMBuildFreeze(builder, divisor, "");
    LLVMValueRef traps = LLVMBuildIsNull(builder, divisor, "");
    if (opcode == LLVMSDiv || opcode == LLVMSRem) {
        LLVMValueRef negates = LLVMBuildICmp(builder, LLVMIntEQ, divisor, minus_one, "");
        dividend = LLVMBuildSelect(builder, negates, LLVMBuildNeg(builder, dividend, ""), dividend, "");
        traps = LLVMBuildOr(builder, traps, negates, "");
    }
    return LLVMBuildBinOp(builder, opcode, dividend, LLVMBuildSelect(builder, traps, one, divisor, ""), "");
}

/* The first lane may be one that does not run, and then lie before the memory's start. So this takes no
 * value for unsigned, and promises nothing. */
static LLVMValueRef build_first(const struct widener *widener, const struct node *node, size_t copy)
{
    LLVMValueRef operands[2] = {0};
    for (unsigned i = 0; i < min_size(node->operand_count, 2); i++)
        operands[i] = first_of(widener, LLVMGetOperand(node->value, i), copy);
    LLVMTypeRef type = LLVMTypeOf(node->value);
    if (LLVMIsACastInst(node->value))
        return LLVMBuildIntCast2(builder, operands[0], type, true, "");
    if (!LLVMIsABinaryOperator(node->value)) {
        LLVMValueRef clone = build_clone(widener, node, copy);
        if (node->opcode == LLVMGetElementPtr)
            LLVMGEPSetNoWrapFlags(clone, 0);
        return clone;
    }
    LLVMOpcode opcode = node->opcode == LLVMOr ? LLVMAdd : node->opcode == LLVMLShr ? LLVMAShr : node->opcode;
    LLVMValueRef result = LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
    /* No index overflows, and knowing that lets copies' addresses differ by constants. */
    if (LLVMIsAInstruction(result) &&
        (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl) &&
        result != operands[0] && result != operands[1])
        LLVMSetNSW(result, node->opcode == LLVMOr || LLVMGetNSW(node->value));
    if (opcode != LLVMAnd || LLVMConstIntGetSExtValue(operands[1]) < 0)
        return result;
    LLVMValueRef spare =
        LLVMConstInt(type, (uint64_t)__builtin_clzll(LLVMConstIntGetZExtValue(operands[1])), false);
    return LLVMBuildAShr(builder, LLVMBuildShl(builder, result, spare, ""), spare, "");
}

static size_t bits_of(const struct widener *widener, LLVMTypeRef type)
{
    return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(widener->flow->item->module), component_type(type));
}

static LLVMValueRef build_bit_cast(const struct widener *widener, const struct node *node, size_t copy,
                                   size_t component)
{
    LLVMValueRef source = LLVMGetOperand(node->value, 0);
    size_t from = bits_of(widener, LLVMTypeOf(source)), to = bits_of(widener, LLVMTypeOf(node->value)),
           start = component * to;
    LLVMTypeRef part = LLVMIntType((unsigned)from), whole = LLVMIntType((unsigned)to);
    LLVMValueRef result = LLVMConstNull(wide_type(widener, whole));
    for (size_t i = start / from; i * from < start + to; i++) {
        LLVMValueRef bits =
            LLVMBuildBitCast(builder, lanes_of(widener, source, copy, i), wide_type(widener, part), "");
        bits = LLVMBuildLShr(
            builder, bits,
            build_splat(widener, LLVMConstInt(part, max_size(start, i * from) - i * from, false)), "");
        bits = LLVMBuildIntCast2(builder, bits, wide_type(widener, whole), false, "");
        result = LLVMBuildOr(
            builder,
            LLVMBuildShl(builder, bits,
                         build_splat(widener, LLVMConstInt(whole, max_size(start, i * from) - start, false)),
                         ""),
            result, "");
    }
    return LLVMBuildBitCast(builder, result, wide_type(widener, component_type(LLVMTypeOf(node->value))), "");
}

static bool stays_scalar(const struct widener *widener, const struct node *node, size_t operand)
{
    if (node->opcode == LLVMCall && operand == 1 && takes_flag(lanewise_intrinsic(node->value)))
        return true;
    return (node->opcode == LLVMGetElementPtr || (node->opcode == LLVMSelect && operand == 0)) &&
           operand_shape(widener->flow, node, operand).kind == UNIFORM;
}

static LLVMValueRef build_lanes(const struct widener *widener, const struct node *node, size_t copy,
                                size_t component)
{
    LLVMValueRef value = node->value, first = LLVMGetOperand(value, 0);
    if (node->opcode == LLVMBitCast)
        return build_bit_cast(widener, node, copy, component);
    if (node->opcode == LLVMExtractElement)
        return lanes_of(widener, first, copy, LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1)));
    if (node->opcode == LLVMInsertElement)
        return LLVMConstIntGetZExtValue(LLVMGetOperand(value, 2)) == component
                   ? lanes_of(widener, LLVMGetOperand(value, 1), copy, 0)
                   : lanes_of(widener, first, copy, component);
    unsigned count = (unsigned)node->operand_count - (node->opcode == LLVMCall);
    LLVMValueRef *in = NEW(&memory, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        in[i] = stays_scalar(widener, node, i) ? first_of(widener, LLVMGetOperand(value, i), copy)
                                               : lanes_of(widener, LLVMGetOperand(value, i), copy, 0);
    switch (node->opcode) {
    case LLVMCall:
        return build_intrinsic(lanewise_intrinsic(value), &(LLVMTypeRef){LLVMTypeOf(in[0])}, 1, in, count);
    case LLVMICmp:
        return LLVMBuildICmp(builder, LLVMGetICmpPredicate(value), in[0], in[1], "");
    case LLVMFCmp:
        return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(value), in[0], in[1], "");
    case LLVMSelect:
        return LLVMBuildSelect(builder, in[0], in[1], in[2], "");
    case LLVMFNeg:
        return LLVMBuildFNeg(builder, in[0], "");
    case LLVMFreeze:
        return LLVMBuildFreeze(builder, in[0], "");
    case LLVMGetElementPtr:
        return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(value), in[0], in + 1, count - 1, "");
    default:
        if (LLVMIsACastInst(value))
            return LLVMBuildCast(builder, node->opcode, in[0], wide_type(widener, LLVMTypeOf(value)), "");
        return divides(node->opcode) ? build_division(node->opcode, in[0], in[1])
                                     : LLVMBuildBinOp(builder, node->opcode, in[0], in[1], "");
    }
}

struct widened widen_operation(const struct widener *widener, const struct node *node, size_t copy)
{
    struct widened made = {0};
    if (node->opcode == LLVMLoad || node->opcode == LLVMStore)
        return widen_transfer(widener, node, copy);
    if (node->shape.kind == UNIFORM) {
        made.first =
            divides(node->opcode)
                ? build_division(node->opcode, first_of(widener, LLVMGetOperand(node->value, 0), copy),
                                 first_of(widener, LLVMGetOperand(node->value, 1), copy))
                : build_clone(widener, node, copy);
        return made;
    }
    size_t count = count_components(LLVMTypeOf(node->value));
    made.first = node->shape.kind == AFFINE ? build_first(widener, node, copy) : NULL;
    made.lanes = NEW(&memory, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++)
        made.lanes[i] = build_lanes(widener, node, copy, i);
    return made;
}
