#include "compile/item/item.h"

enum { FIRST_SPARE_AXIS = 6 };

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

/* Has the function do nothing unless the id, which is made at its start, is below the extent. */
static void guard(const struct item *item, LLVMValueRef id, size_t extent)
{
    LLVMBasicBlockRef body = LLVMGetEntryBasicBlock(item->function), start = LLVMInsertBasicBlock(body, ""),
                      end = LLVMAppendBasicBlock(item->function, "");
    LLVMPositionBuilderAtEnd(builder, start);
    EACH_INSTRUCTION (at, item->function)
        if (LLVMIsAAllocaInst(*at) || *at == id || *at == LLVMGetOperand(id, 0)) {
            LLVMInstructionRemoveFromParent(*at);
            LLVMInsertIntoBuilder(builder, *at);
        }
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, id, number(extent), ""), body, end);
    LLVMPositionBuilderAtEnd(builder, end);
    LLVMBuildRet(builder, LLVMConstInt(I32, (uint64_t)STATE_DONE, true));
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
    if (item->axes[axis].extent % base)
        guard(item, whole, item->axes[axis].extent);
    item->axes[spare] = item->axes[axis];
    item->axes[spare].extent = round_up(item->axes[axis].extent, base) / base;
    item->axes[axis].extent = base;
    size_t place = spare;
    for (; item->order[place - 1] != axis; place--)
        item->order[place] = item->order[place - 1];
    item->order[place] = spare;
}

static void promise_range(LLVMValueRef function, unsigned axis, uint64_t start, uint64_t end)
{
    LLVMAddAttributeAtIndex(
        function, axis + 1,
        LLVMCreateConstantRangeAttribute(LLVMGetGlobalContext(), attribute_kind("range"), 64, &start, &end));
}

static bool is_idle_from(const struct item *item, size_t axis, size_t start)
{
    LLVMModuleRef module = LLVMCloneModule(item->module);
    LLVMValueRef function = LLVMGetNamedFunction(module, name_of(item->function));
    promise_range(function, (unsigned)axis, start, item->axes[axis].extent);
    run_passes(module, "function(sccp,simplifycfg,correlated-propagation,simplifycfg,adce,simplifycfg)",
               NULL);
    bool is_idle = list_instructions(function).count == 1;
    LLVMDisposeModule(module);
    return is_idle;
}

/* Launches are rounded up to whole groups, and kernels then test their ids. */
static void trim_axes(struct item *item)
{
    enum { MOST_TRIES = 8 };
    size_t tries = 0;
    EACH_INSTRUCTION (at, item->function) {
        size_t axis = LLVMIsAICmpInst(*at) && LLVMIsAConstantInt(LLVMGetOperand(*at, 1))
                          ? axis_of(item, LLVMGetOperand(*at, 0))
                          : NONE;
        size_t bound = axis == NONE ? 0 : (size_t)LLVMConstIntGetSExtValue(LLVMGetOperand(*at, 1));
        for (size_t start = max_size(bound, 1);
             axis != NONE && start <= bound + 1 && start < item->axes[axis].extent && tries++ < MOST_TRIES;
             start++)
            if (is_idle_from(item, axis, start))
                item->axes[axis].extent = start;
    }
}

static bool may_split(const struct item *item, struct division division)
{
    size_t extent = item->axes[division.axis].extent;
    return division.divisor > 1 && extent > division.divisor &&
           (extent % division.divisor == 0 || (!item->cooperates && extent > 4 * division.divisor));
}

static void promise_ranges(const struct item *item, size_t count)
{
    for (unsigned axis = 0; axis < count; axis++)
        if (item->axes[axis].extent)
            promise_range(item->function, axis, 0, item->axes[axis].extent);
}

void simplify_axes(struct item *item)
{
    /* A loop that strides over the whole launch often runs just once, and its counter is then an id. */
    promise_ranges(item, FIRST_SPARE_AXIS);
    run_passes(item->module, "function(loop(loop-rotate,loop-deletion),simplifycfg,instsimplify)", NULL);
    for (size_t spare = FIRST_SPARE_AXIS;; spare++) {
        struct division least = {.divisor = NONE};
        trim_axes(item);
        EACH_INSTRUCTION (at, item->function) {
            struct division division = as_division(item, *at);
            if (division.divisor && division.divisor < least.divisor && may_split(item, division))
                least = division;
        }
        if (!least.instruction || spare == MAX_AXES)
            break;
        split(item, least.axis, least.divisor, spare);
        run_passes(item->module, "function(instsimplify)", NULL);
    }
    promise_ranges(item, MAX_AXES);
}
