#include "compile/item/item.h"

struct division {
    LLVMValueRef instruction;
    size_t axis, divisor;
    bool is_remainder;
};

/* No id is so large that a cast to 32 bits or more changes it. */
static size_t axis_of(const struct item *item, LLVMValueRef value)
{
    while ((LLVMIsATruncInst(value) || LLVMIsAZExtInst(value) || LLVMIsASExtInst(value)) &&
           LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind &&
           LLVMGetIntTypeWidth(LLVMTypeOf(value)) >= 32)
        value = LLVMGetOperand(value, 0);
    for (unsigned axis = 0; axis < MAX_AXES; axis++)
        if (value == LLVMGetParam(item->function, axis) && item->axes[axis].extent <= INT32_MAX)
            return axis;
    return NONE;
}

/* Its divisor is 0 unless the instruction divides an axis by a constant. */
static struct division as_division(const struct item *item, LLVMValueRef instruction)
{
    struct division found = {.instruction = instruction};
    if (!LLVMIsABinaryOperator(instruction) || !LLVMIsAConstantInt(LLVMGetOperand(instruction, 1)) ||
        (found.axis = axis_of(item, LLVMGetOperand(instruction, 0))) == NONE)
        return found;
    size_t constant = (size_t)LLVMConstIntGetSExtValue(LLVMGetOperand(instruction, 1));
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    found.is_remainder = opcode == LLVMURem || opcode == LLVMSRem || opcode == LLVMAnd;
    if (constant > INT32_MAX)
        return found;
    if (opcode == LLVMAnd)
        found.divisor = constant & (constant + 1) ? 0 : constant + 1;
    else if (opcode == LLVMLShr || opcode == LLVMAShr)
        found.divisor = constant < 31 ? (size_t)1 << constant : 0;
    else if (found.is_remainder || opcode == LLVMUDiv || opcode == LLVMSDiv)
        found.divisor = constant;
    return found;
}

static LLVMValueRef build_number(LLVMValueRef high, size_t base, LLVMValueRef low)
{
    return LLVMBuildNSWAdd(builder, LLVMBuildNSWMul(builder, high, number(base), ""), low, "");
}

/* The axis keeps the low digit. */
static void split(struct item *item, size_t axis, size_t base, size_t spare)
{
    LLVMValueRef low = LLVMGetParam(item->function, (unsigned)axis),
                 high = LLVMGetParam(item->function, (unsigned)spare);
    value_list instructions = list_instructions(item->function);
    LIST(struct division) divisions = {0};
    EACH (at, instructions) {
        struct division division = as_division(item, *at);
        if (division.divisor && division.axis == axis && division.divisor % base == 0)
            *APPEND(&memory, divisions) = division;
    }
    LLVMPositionBuilderBefore(builder, instructions.items[0]);
    LLVMValueRef whole = build_number(high, base, LLVMGetPoison(I64));
    LLVMReplaceAllUsesWith(low, whole);
    LLVMSetOperand(whole, 1, low);
    EACH (division, divisions) {
        LLVMPositionBuilderBefore(builder, division->instruction);
        LLVMValueRef rest = number(division->divisor / base);
        LLVMValueRef result = division->is_remainder
                                  ? build_number(LLVMBuildURem(builder, high, rest, ""), base, low)
                                  : LLVMBuildUDiv(builder, high, rest, "");
        replace_instruction(division->instruction,
                            LLVMBuildIntCast2(builder, result, LLVMTypeOf(division->instruction), false, ""));
    }
    item->axes[spare] = item->axes[axis];
    item->axes[spare].extent /= base;
    item->axes[axis].extent = base;
    size_t place = spare;
    for (; item->order[place - 1] != axis; place--)
        item->order[place] = item->order[place - 1];
    item->order[place] = spare;
}

void split_axes(struct item *item)
{
    for (size_t spare = 6; spare < MAX_AXES; spare++) {
        struct division least = {.divisor = NONE};
        EACH_INSTRUCTION (at, item->function) {
            struct division division = as_division(item, *at);
            if (division.divisor > 1 && division.divisor < least.divisor &&
                item->axes[division.axis].extent > division.divisor &&
                item->axes[division.axis].extent % division.divisor == 0)
                least = division;
        }
        if (!least.instruction)
            return;
        split(item, least.axis, least.divisor, spare);
        run_passes(item->module, "function(instsimplify)", NULL);
    }
}
