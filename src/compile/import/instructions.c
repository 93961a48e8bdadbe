#include "compile/import/reader.h"

static const struct {
    enum opcode opcode;
    const char *name;
} forms[] = {
    [LLVMAdd] = {IR_BINARY, "add"},
    [LLVMSub] = {IR_BINARY, "sub"},
    [LLVMMul] = {IR_BINARY, "mul"},
    [LLVMUDiv] = {IR_BINARY, "udiv"},
    [LLVMSDiv] = {IR_BINARY, "sdiv"},
    [LLVMURem] = {IR_BINARY, "urem"},
    [LLVMSRem] = {IR_BINARY, "srem"},
    [LLVMShl] = {IR_BINARY, "shl"},
    [LLVMLShr] = {IR_BINARY, "lshr"},
    [LLVMAShr] = {IR_BINARY, "ashr"},
    [LLVMAnd] = {IR_BINARY, "and"},
    [LLVMOr] = {IR_BINARY, "or"},
    [LLVMXor] = {IR_BINARY, "xor"},
    [LLVMFAdd] = {IR_BINARY, "fadd"},
    [LLVMFSub] = {IR_BINARY, "fsub"},
    [LLVMFMul] = {IR_BINARY, "fmul"},
    [LLVMFDiv] = {IR_BINARY, "fdiv"},
    [LLVMFNeg] = {IR_NEGATE, "fneg"},
    [LLVMTrunc] = {IR_CAST, "trunc"},
    [LLVMZExt] = {IR_CAST, "zext"},
    [LLVMSExt] = {IR_CAST, "sext"},
    [LLVMFPTrunc] = {IR_CAST, "fptrunc"},
    [LLVMFPExt] = {IR_CAST, "fpext"},
    [LLVMFPToUI] = {IR_CAST, "fptoui"},
    [LLVMFPToSI] = {IR_CAST, "fptosi"},
    [LLVMUIToFP] = {IR_CAST, "uitofp"},
    [LLVMSIToFP] = {IR_CAST, "sitofp"},
    [LLVMBitCast] = {IR_CAST, "bitcast"},
    [LLVMAddrSpaceCast] = {IR_CAST, "addrspacecast"},
    [LLVMFreeze] = {IR_CAST, "freeze"},
    [LLVMICmp] = {IR_COMPARE, "icmp"},
    [LLVMFCmp] = {IR_COMPARE, "fcmp"},
    [LLVMSelect] = {IR_SELECT, "select"},
    [LLVMPHI] = {IR_PHI, "phi"},
    [LLVMExtractElement] = {IR_EXTRACT, "extractelement"},
    [LLVMInsertElement] = {IR_INSERT, "insertelement"},
    [LLVMShuffleVector] = {IR_SHUFFLE, "shufflevector"},
    [LLVMGetElementPtr] = {IR_ADDRESS, "getelementptr"},
    [LLVMAlloca] = {IR_ALLOCA, "alloca"},
    [LLVMLoad] = {IR_LOAD, "load"},
    [LLVMStore] = {IR_STORE, "store"},
    [LLVMBr] = {IR_BRANCH, "br"},
    [LLVMSwitch] = {IR_BRANCH, "switch"},
    [LLVMRet] = {IR_RETURN, "ret"},
    [LLVMCall] = {IR_CALL, "call"},
};

static void add_operand(struct ir_reader *reader, struct value *value, LLVMValueRef operand)
{
    struct value *read = ir_read_value(reader, operand);
    *APPEND(&memory, value->operands) = read;
}

static void add_target(struct ir_reader *reader, struct value *value, LLVMBasicBlockRef block)
{
    *APPEND(&memory, value->targets) = table_get(&reader->indexes, (uintptr_t)block);
}

static const char *predicate_name(LLVMValueRef comparison)
{
    static const char *const whole[] = {"eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"};
    static const char *const real[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                       "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "true"};
    return LLVMIsAICmpInst(comparison) ? whole[LLVMGetICmpPredicate(comparison) - LLVMIntEQ]
                                       : real[LLVMGetFCmpPredicate(comparison)];
}

static void read_address(struct ir_reader *reader, LLVMValueRef address, struct value *value)
{
    add_operand(reader, value, LLVMGetOperand(address, 0));
    *APPEND(&memory, value->numbers) = 1;
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(address); i++) {
        struct address_step step = address_step(reader->module, address, i);
        value->number += step.offset;
        if (step.scale) {
            add_operand(reader, value, LLVMGetOperand(address, i));
            *APPEND(&memory, value->numbers) = step.scale;
        }
    }
}

static void read_branch(struct ir_reader *reader, LLVMValueRef branch, struct value *value)
{
    bool is_switch = LLVMIsASwitchInst(branch);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
        add_target(reader, value, LLVMGetSuccessor(branch, i));
        if (is_switch)
            add_operand(reader, value, LLVMGetOperand(branch, 2 * i));
    }
    if (!is_switch && LLVMIsConditional(branch)) {
        add_operand(reader, value, LLVMGetCondition(branch));
        add_operand(reader, value, LLVMConstNull(I1));
    }
}

static void read_mask(struct ir_reader *reader, LLVMValueRef shuffle, struct value *value)
{
    value_list places = {0};
    for (unsigned i = 0; i < LLVMGetNumMaskElements(shuffle); i++)
        *APPEND(&memory, places) = LLVMConstInt(
            I32, LLVMGetMaskValue(shuffle, i) < 0 ? 0 : (uint64_t)LLVMGetMaskValue(shuffle, i), false);
    add_operand(reader, value, LLVMConstVector(places.items, (unsigned)places.count));
}

static void read_extent(struct ir_reader *reader, LLVMValueRef access, struct ir_type type,
                        struct value *value)
{
    value->alignment = LLVMGetAlignment(access);
    value->size = type.length == 3 && !LLVMIsAAllocaInst(access) ? type.size / 4 * 3 : type.size;
    reader->kernel->cooperates |= !LLVMIsAAllocaInst(access) && LLVMGetVolatile(access);
}

static bool read_call(struct ir_reader *reader, LLVMValueRef call, struct value *value)
{
    if (starts_with(callee_name(call), "llvm.experimental.noalias") ||
        starts_with(callee_name(call), "llvm.assume"))
        return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        add_operand(reader, value, LLVMGetOperand(call, i));
    return ir_resolve_call(reader, value, LLVMGetCalledValue(call));
}

static bool read_unknown(struct ir_reader *reader, LLVMValueRef instruction, struct value *value)
{
    /* Where clang finds undefined behavior it drops code that the driver's compiler may keep. */
    if (LLVMIsAUnreachableInst(instruction) && !LLVMGetPreviousInstruction(instruction) &&
        reader->kernel->blocks.count > 1) {
        value->opcode = IR_RETURN; /* the default of a switch that covers every case */
        return true;
    }
    const char *text = LLVMPrintValueToString(instruction);
    text = strstr(text, " = ") ? strstr(text, " = ") + strlen(" = ") : text + strspn(text, " ");
    ir_refuse(reader, arena_format(&memory, "the instruction %.*s", (int)strcspn(text, " "), text));
    return false;
}

bool ir_read_instruction(struct ir_reader *reader, LLVMValueRef instruction, struct value *value)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode >= COUNT_OF(forms) || !forms[opcode].name)
        return read_unknown(reader, instruction, value);
    /* Of a number that is not negative, the signed form is the one that sources have. */
    if ((opcode == LLVMZExt || opcode == LLVMUIToFP) && LLVMGetNNeg(instruction))
        opcode = opcode == LLVMZExt ? LLVMSExt : LLVMSIToFP;
    value->opcode = forms[opcode].opcode;
    value->name = value->opcode == IR_COMPARE ? predicate_name(instruction) : forms[opcode].name;
    value->cannot_overflow = is_among(value->name, " add sub mul shl ") && LLVMGetNSW(instruction);
    switch (value->opcode) {
    case IR_CALL:
        return read_call(reader, instruction, value);
    case IR_ADDRESS:
        read_address(reader, instruction, value);
        return true;
    case IR_BRANCH:
        read_branch(reader, instruction, value);
        return true;
    case IR_ALLOCA:
        read_extent(reader, instruction, ir_read_type(reader, LLVMGetAllocatedType(instruction)), value);
        value->spaces = 1U << SPACE_PRIVATE;
        return true;
    default:
        break;
    }
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        add_operand(reader, value, LLVMGetOperand(instruction, i));
        if (opcode == LLVMPHI)
            add_target(reader, value, LLVMGetIncomingBlock(instruction, i));
    }
    if (opcode == LLVMShuffleVector)
        read_mask(reader, instruction, value);
    if (opcode == LLVMLoad || opcode == LLVMStore)
        read_extent(reader, instruction, opcode == LLVMLoad ? value->type : OPERAND(value, 0)->type, value);
    return true;
}
