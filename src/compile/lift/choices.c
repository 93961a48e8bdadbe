#include "compile/lift/instrument.h"

/* Of the predicates that say the same or the opposite, one stands for all. */
static LLVMValueRef choose_by_comparison(LLVMValueRef comparison, LLVMValueRef yes, LLVMValueRef no)
{
    LLVMValueRef sides[] = {LLVMGetOperand(comparison, 0), LLVMGetOperand(comparison, 1)}, holds;
    bool is_negated;
    if (LLVMIsAFCmpInst(comparison)) {
        unsigned predicate = LLVMGetFCmpPredicate(comparison);
        is_negated = predicate >= LLVMRealUNO;
        predicate = is_negated ? LLVMRealPredicateTrue - predicate : predicate;
        bool is_mirrored = predicate == LLVMRealOLT || predicate == LLVMRealOLE;
        holds = LLVMBuildFCmp(builder, is_mirrored ? predicate - (LLVMRealOLT - LLVMRealOGT) : predicate,
                              sides[is_mirrored], sides[!is_mirrored], "");
    } else {
        LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
        LLVMIntPredicate kept = predicate >= LLVMIntSGT   ? LLVMIntSGT
                                : predicate >= LLVMIntUGT ? LLVMIntUGT
                                                          : LLVMIntEQ;
        /* After each of those come: not equal, or at least, less and at most. */
        is_negated = (predicate - kept) % 2;
        bool is_mirrored = predicate - kept == 1 || predicate - kept == 2;
        holds = LLVMBuildICmp(builder, kept, sides[is_mirrored && kept != LLVMIntEQ],
                              sides[!is_mirrored || kept == LLVMIntEQ], "");
    }
    return LLVMBuildSelect(builder, holds, is_negated ? no : yes, is_negated ? yes : no, "");
}

/* LLVM spells like choices differently, depending on what else it knows. This takes their logic apart. */
static LLVMValueRef build_choice(const struct taint *taint, LLVMValueRef condition, LLVMValueRef yes,
                                 LLVMValueRef no)
{
    if (LLVMIsAConstantInt(condition))
        return LLVMIsNull(condition) ? no : yes;
    LLVMOpcode opcode = is_data(taint, condition) ? LLVMGetInstructionOpcode(condition) : 0;
    LLVMValueRef first = opcode ? LLVMGetOperand(condition, 0) : NULL;
    switch (opcode) {
    case LLVMFCmp:
    case LLVMICmp:
        return choose_by_comparison(condition, yes, no);
    case LLVMFreeze:
        return build_choice(taint, first, yes, no);
    case LLVMAnd:
        return build_choice(taint, first, build_choice(taint, LLVMGetOperand(condition, 1), yes, no), no);
    case LLVMOr:
        return build_choice(taint, first, yes, build_choice(taint, LLVMGetOperand(condition, 1), yes, no));
    case LLVMXor:
        return build_choice(taint, first, build_choice(taint, LLVMGetOperand(condition, 1), no, yes),
                            build_choice(taint, LLVMGetOperand(condition, 1), yes, no));
    case LLVMSelect:
        return build_choice(taint, first, build_choice(taint, LLVMGetOperand(condition, 1), yes, no),
                            build_choice(taint, LLVMGetOperand(condition, 2), yes, no));
    default:
        return LLVMBuildSelect(builder, condition, yes, no, "");
    }
}

void spell_choices_alike(const struct item *item)
{
    struct taint taint = find_taint(item);
    EACH (at, taint.instructions)
        if (LLVMIsASelectInst(*at) && LLVMTypeOf(*at) != I1 && is_data(&taint, LLVMGetOperand(*at, 0))) {
            LLVMPositionBuilderBefore(builder, *at);
            LLVMReplaceAllUsesWith(*at, build_choice(&taint, LLVMGetOperand(*at, 0), LLVMGetOperand(*at, 1),
                                                     LLVMGetOperand(*at, 2)));
        }
    run_passes(item->module, "function(dce)", NULL);
}
