#include "compile/lift/instrument.h"

struct instrumenter {
    struct taint taint;
    struct hooks hooks;
    value_list names; /* of data that cannot hold them, as i64 */
    struct table name_by_value;
};

/* A name, or the bits of what is no data. */
static LLVMValueRef build_operand(const struct instrumenter *tool, LLVMValueRef value)
{
    size_t named = table_get(&tool->name_by_value, (uintptr_t)value);
    if (named != NONE)
        return tool->names.items[named];
    value = LLVMIsUndef(value) ? LLVMConstNull(LLVMTypeOf(value)) : value;
    return LLVMBuildZExt(
        builder, LLVMBuildBitCast(builder, value, LLVMIntType(type_code(LLVMTypeOf(value)) % REAL), ""), I64,
        "");
}

static void set_name(struct instrumenter *tool, LLVMValueRef value, LLVMValueRef name)
{
    table_set(&tool->name_by_value, &memory, (uintptr_t)value, tool->names.count);
    *APPEND(&memory, tool->names) = name;
}

static LLVMValueRef build_hook(uintptr_t hook, LLVMTypeRef result, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef types[1 + MOST_OPERANDS];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    return LLVMBuildCall2(builder, LLVMFunctionType(result, types, count, false),
                          LLVMConstIntToPtr(number(hook), POINTER), arguments, count, "");
}

static LLVMValueRef word(uint32_t value)
{
    return LLVMConstInt(I32, value, false);
}

static LLVMValueRef build_half(LLVMValueRef wide, size_t shift)
{
    return LLVMBuildTrunc(builder, LLVMBuildLShr(builder, wide, number(shift), ""), I32, "");
}

static LLVMValueRef build_name(struct naming naming, const LLVMValueRef *operands)
{
    LLVMValueRef in[MOST_OPERANDS];
    for (size_t i = 0; i < MOST_OPERANDS; i++)
        in[i] = LLVMBuildAdd(builder, build_half(operands[i], 0),
                             LLVMBuildMul(builder, build_half(operands[i], 32), word(NAME_FACTOR), ""), "");
    LLVMValueRef product = LLVMBuildMul(
        builder, LLVMBuildZExt(builder, LLVMBuildXor(builder, in[0], word(NAME_SALT), ""), I64, ""),
        LLVMBuildZExt(builder, LLVMBuildXor(builder, in[1], word(naming.second_salt), ""), I64, ""), "");
    LLVMValueRef mixed =
        LLVMBuildXor(builder, LLVMBuildXor(builder, build_half(product, 0), build_half(product, 32), ""),
                     word(naming.key), "");
    mixed = LLVMBuildMul(builder, LLVMBuildAdd(builder, mixed, in[2], ""), word(NAME_FACTOR), "");
    return build_intrinsic("llvm.fshl", &(LLVMTypeRef){I32}, 1,
                           (LLVMValueRef[]){mixed, mixed, word(NAME_ROTATION)}, 3);
}

static void name_result(struct instrumenter *tool, LLVMValueRef at)
{
    struct arithmetic arithmetic = {(uint16_t)LLVMGetInstructionOpcode(at),
                                    .type = type_code(LLVMTypeOf(at))};
    arithmetic.detail = (uint16_t)(LLVMIsACallInst(at)   ? LLVMGetIntrinsicID(LLVMGetCalledValue(at))
                                   : LLVMIsAICmpInst(at) ? LLVMGetICmpPredicate(at)
                                   : LLVMIsAFCmpInst(at) ? LLVMGetFCmpPredicate(at)
                                                         : 0);
    LLVMValueRef arguments[] = {NULL, number(0), number(0), number(0)};
    for (unsigned i = 0; i < count_operands(at); i++) {
        arithmetic.operand_types[i] = type_code(LLVMTypeOf(LLVMGetOperand(at, i)));
        arguments[1 + i] = build_operand(tool, LLVMGetOperand(at, i));
    }
    /* So a sum of products may start with a plain one. */
    if (arithmetic.opcode == LLVMFMul && arithmetic.type == FLOAT) {
        arithmetic = multiply_add();
        arguments[3] = number(MINUS_ZERO);
    }
    uint64_t packed;
    memcpy(&packed, &arithmetic, sizeof packed);
    arguments[0] = number(packed);
    LLVMValueRef name = tool->hooks.record
                            ? build_hook((uintptr_t)tool->hooks.record, I32, arguments, COUNT_OF(arguments))
                            : build_name(naming_of(arithmetic), arguments + 1);
    name = LLVMBuildZExt(builder, name, I64, "");
    /* The condition may have turned out to be a constant. */
    for (size_t truth = 0; arithmetic.opcode == LLVMSelect && truth < 2; truth++)
        name = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, arguments[1], number(truth), ""),
                               arguments[3 - truth], name, "");
    if (has_elements(at))
        LLVMReplaceAllUsesWith(at, LLVMBuildBitCast(builder, build_half(name, 0), LLVMTypeOf(at), ""));
    else
        set_name(tool, at, name);
}

static void move_name(struct instrumenter *tool, LLVMValueRef at)
{
    LLVMValueRef first = LLVMGetOperand(at, 0);
    set_name(tool, at,
             LLVMIsAPHINode(at) ? LLVMBuildPhi(builder, I64, "")
             : LLVMIsASelectInst(at)
                 ? LLVMBuildSelect(builder, first, build_operand(tool, LLVMGetOperand(at, 1)),
                                   build_operand(tool, LLVMGetOperand(at, 2)), "")
                 : build_operand(tool, first));
}

static void complete_phi(const struct instrumenter *tool, LLVMValueRef phi)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        unsigned first = 0;
        while (LLVMGetIncomingBlock(phi, first) != from)
            first++;
        LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(from));
        LLVMValueRef named = build_operand(tool, phi),
                     name = first < i ? LLVMGetIncomingValue(named, first)
                                      : build_operand(tool, LLVMGetIncomingValue(phi, i));
        LLVMAddIncoming(named, &name, &from, 1);
    }
}

static void announce_write(const struct instrumenter *tool, LLVMValueRef at)
{
    LLVMValueRef size = writes_block(at)
                            ? LLVMBuildZExt(builder, LLVMGetOperand(at, 2), I64, "")
                            : number(LLVMStoreSizeOfType(LLVMGetModuleDataLayout(tool->taint.item->module),
                                                         LLVMTypeOf(LLVMGetOperand(at, 0))));
    build_hook((uintptr_t)tool->hooks.before_write, LLVMVoidType(),
               (LLVMValueRef[]){LLVMGetOperand(at, !writes_block(at)), size}, 2);
}

void instrument(const struct item *item, struct hooks hooks)
{
    struct instrumenter tool = {find_taint(item), .hooks = hooks};
    value_list results = {0};
    LLVMRemoveEnumAttributeAtIndex(item->function, LLVMAttributeFunctionIndex, attribute_kind("memory"));
    /* Before any is replaced, which hides that it was data. */
    EACH (at, tool.taint.instructions)
        *APPEND(&memory, results) = is_data(&tool.taint, *at) && !only_moves(&tool.taint, *at) ? *at : NULL;
    ENUMERATE (index, at, tool.taint.instructions) {
        LLVMPositionBuilderBefore(builder, *at);
        if (LLVMIsAStoreInst(*at) || writes_block(*at))
            announce_write(&tool, *at);
        else if (results.items[index])
            name_result(&tool, *at);
        else if (is_data(&tool.taint, *at) && !has_elements(*at))
            move_name(&tool, *at);
    }
    EACH_INSTRUCTION (at, item->function)
        if (LLVMIsAPHINode(*at) && table_get(&tool.name_by_value, (uintptr_t)*at) != NONE)
            complete_phi(&tool, *at);
}
