/* Where data decides a branch whose ways only compute and then meet again, all of them are computed, and
 * selects choose among the results. That is how builtins such as erf, and many activations, are written. */
#include "compile/lift/instrument.h"
#include "compile/tile/flow.h"

/* The blocks from a branch up to the one where its ways meet, which is `end`. */
struct fork {
    const LLVMBasicBlockRef *blocks;
    size_t count;
    LLVMBasicBlockRef end;
    LLVMValueRef *conditions; /* under which each runs */
};

static size_t place_in(const struct fork *fork, LLVMBasicBlockRef block)
{
    for (size_t i = 0; i < fork->count; i++)
        if (fork->blocks[i] == block)
            return i;
    return NONE;
}

/* A load that then leaves its memory is found out on names. */
static bool can_always_run(LLVMBasicBlockRef block)
{
    bool can = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(block));
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        can &= !LLVMIsAStoreInst(at) && !LLVMIsAAtomicRMWInst(at) && !LLVMIsAAtomicCmpXchgInst(at) &&
               !divides(LLVMGetInstructionOpcode(at)) && (!LLVMIsACallInst(at) || lanewise_intrinsic(at));
    return can;
}

static bool is_entered_from_within(const struct fork *fork, LLVMBasicBlockRef block)
{
    bool is = true;
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use; use = LLVMGetNextUse(use))
        is &= place_in(fork, LLVMGetInstructionParent(LLVMGetUser(use))) != NONE;
    return is;
}

/* In their order, the fork's blocks follow each other. */
static bool find_fork(block_list blocks, size_t first, struct fork *fork)
{
    for (*fork = (struct fork){&blocks.items[first], .count = 1};; fork->count++) {
        size_t exits = 0;
        for (size_t i = 0; i < fork->count; i++) {
            LLVMValueRef branch = LLVMGetBasicBlockTerminator(fork->blocks[i]);
            for (unsigned way = 0; way < LLVMGetNumSuccessors(branch); way++) {
                LLVMBasicBlockRef next = LLVMGetSuccessor(branch, way);
                if (place_in(fork, next) <= i)
                    return false;
                if (place_in(fork, next) == NONE && (!exits || next != fork->end))
                    exits++, fork->end = next;
            }
        }
        if (exits == 1)
            return true;
        if (first + fork->count == blocks.count || !can_always_run(fork->blocks[fork->count]) ||
            !is_entered_from_within(fork, fork->blocks[fork->count]))
            return false;
    }
}

/* Selects, so that what a way that is not taken computes cannot poison it. */
static LLVMValueRef build_way(const struct fork *fork, size_t from, LLVMBasicBlockRef to)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(fork->blocks[from]), ways[2];
    for (unsigned i = 0; i < 2; i++)
        ways[i] = LLVMConstInt(I1, LLVMGetSuccessor(branch, i % LLVMGetNumSuccessors(branch)) == to, false);
    LLVMValueRef goes = ways[0] == ways[1]
                            ? ways[0]
                            : LLVMBuildSelect(builder, LLVMGetCondition(branch), ways[0], ways[1], "");
    return from && !LLVMIsNull(goes)
               ? LLVMBuildSelect(builder, fork->conditions[from], goes, LLVMConstNull(I1), "")
               : goes;
}

/* What the phi takes from the fork's blocks. */
static LLVMValueRef build_merge(const struct fork *fork, LLVMValueRef phi)
{
    LLVMValueRef merged = NULL;
    for (size_t from = 0; from < fork->count; from++)
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
            if (LLVMGetIncomingBlock(phi, i) == fork->blocks[from])
                merged = merged
                             ? LLVMBuildSelect(builder, build_way(fork, from, LLVMGetInstructionParent(phi)),
                                               LLVMGetIncomingValue(phi, i), merged, "")
                             : LLVMGetIncomingValue(phi, i);
    return merged;
}

/* All moves into the first block. Its branch then always takes the first way, and each phi where they meet
 * has one value for all. */
static void flatten(struct fork *fork)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(*fork->blocks);
    fork->conditions = NEW(&memory, LLVMValueRef, fork->count);
    LLVMPositionBuilderBefore(builder, branch);
    for (size_t index = 1; index < fork->count; index++) {
        LLVMBasicBlockRef block = fork->blocks[index];
        for (size_t from = 0; from < index; from++) {
            LLVMValueRef way = build_way(fork, from, block), *condition = &fork->conditions[index];
            *condition = !*condition || LLVMIsNull(*condition) ? way
                         : LLVMIsNull(way)
                             ? *condition
                             : LLVMBuildSelect(builder, way, LLVMConstAllOnes(I1), *condition, "");
        }
        for (LLVMValueRef at; !LLVMIsATerminatorInst(at = LLVMGetFirstInstruction(block));)
            if (LLVMIsAPHINode(at)) {
                replace_instruction(at, build_merge(fork, at));
            } else {
                LLVMInstructionRemoveFromParent(at);
                LLVMInsertIntoBuilder(builder, at);
            }
    }
    for (LLVMValueRef phi = LLVMGetFirstInstruction(fork->end); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        LLVMValueRef merged = build_merge(fork, phi);
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
            if (place_in(fork, LLVMGetIncomingBlock(phi, i)) != NONE)
                LLVMSetOperand(phi, i, merged);
    }
    for (size_t index = 0; index < fork->count; index++)
        if (LLVMIsConditional(branch = LLVMGetBasicBlockTerminator(fork->blocks[index])))
            LLVMSetCondition(branch, LLVMConstAllOnes(I1));
}

void flatten_branches(const struct item *item)
{
    run_passes(item->module, "function(lower-switch)", NULL);
    struct taint taint = find_taint(item);
    block_list blocks = order_blocks(item->function);
    for (size_t index = 0; index < blocks.count; index++) {
        struct fork fork;
        if (is_data(&taint, LLVMGetBasicBlockTerminator(blocks.items[index])) &&
            find_fork(blocks, index, &fork)) {
            flatten(&fork);
            taint = find_taint(item);
        }
    }
}
