/* Operands and masks. */
#include "compile/tile/widener.h"

static const struct widened *find(const struct widener *widener, size_t node, size_t copy)
{
    return &widener->values[node * widener->copy_count +
                            first_like(widener, widener->flow->nodes.items[node].shape.copies, copy)];
}

/* An undefined value in a lane that does not run must not spread to the others. */
LLVMValueRef first_of(const struct widener *widener, LLVMValueRef original, size_t copy)
{
    size_t node = flow_index(widener->flow, original);
    if (node != NONE)
        return find(widener, node, copy)->first;
    return LLVMIsUndef(original) ? LLVMConstNull(LLVMTypeOf(original)) : original;
}

LLVMValueRef build_splat(const struct widener *widener, LLVMValueRef scalar)
{
    static const int zeros[MAX_LANES];
    LLVMValueRef none = LLVMGetPoison(wide_type(widener, LLVMTypeOf(scalar)));
    return build_shuffle(widener, LLVMBuildInsertElement(builder, none, scalar, number(0), ""), NULL, zeros);
}

LLVMValueRef lanes_of(const struct widener *widener, LLVMValueRef original, size_t copy, size_t component)
{
    size_t node = flow_index(widener->flow, original);
    if (node != NONE && find(widener, node, copy)->lanes)
        return find(widener, node, copy)->lanes[component];
    LLVMValueRef same = first_of(widener, original, copy);
    bool is_vector = LLVMGetTypeKind(LLVMTypeOf(same)) == LLVMVectorTypeKind;
    return build_splat(widener,
                       is_vector ? LLVMBuildExtractElement(builder, same, number(component), "") : same);
}

LLVMValueRef build_shuffle(const struct widener *widener, LLVMValueRef one, LLVMValueRef other,
                           const int *indexes)
{
    LLVMValueRef constants[MAX_LANES];
    for (size_t lane = 0; lane < widener->flow->width; lane++)
        constants[lane] =
            indexes[lane] < 0 ? LLVMGetPoison(I32) : LLVMConstInt(I32, (uint64_t)indexes[lane], false);
    return LLVMBuildShuffleVector(builder, one, other ? other : LLVMGetPoison(LLVMTypeOf(one)),
                                  LLVMConstVector(constants, (unsigned)widener->flow->width), "");
}

LLVMValueRef build_clone(const struct widener *widener, const struct node *node, size_t copy)
{
    LLVMValueRef clone = LLVMInstructionClone(node->value);
    for (unsigned i = 0; i < node->operand_count; i++)
        if (node->operands[i] != NONE)
            LLVMSetOperand(clone, i, first_of(widener, LLVMGetOperand(node->value, i), copy));
    LLVMInsertIntoBuilder(builder, clone);
    return clone;
}

LLVMValueRef used_lanes(const struct flow *flow)
{
    LLVMValueRef used[MAX_LANES];
    for (size_t lane = 0; lane < flow->width; lane++)
        used[lane] = LLVMConstInt(I1, lane < lanes_used(&flow->tile), false);
    return LLVMConstVector(used, (unsigned)flow->width);
}

LLVMValueRef mask_of(const struct widener *widener, size_t block, unsigned copies, size_t copy)
{
    const struct flow *flow = widener->flow;
    size_t level = flow->blocks.items[block].level;
    unsigned own = flow->blocks.items[level].mask_copies;
    LLVMValueRef mask = NULL;
    for (size_t other = 0; is_masked(flow, block) && other < widener->copy_count; other++) {
        if (first_like(widener, own, other) != other ||
            first_like(widener, copies & own, other) != first_like(widener, copies & own, copy))
            continue;
        LLVMValueRef more = widener->masks[level * widener->copy_count + other];
        mask = mask ? LLVMBuildOr(builder, mask, more, "") : more;
    }

    return mask ? mask : used_lanes(flow);
}

LLVMValueRef build_any(const struct widener *widener, LLVMValueRef mask)
{
    return LLVMBuildIsNotNull(
        builder, LLVMBuildBitCast(builder, mask, LLVMIntType((unsigned)widener->flow->width), ""), "");
}
