/* The making of a tile's function from an item's. */
#pragma once

#include "compile/tile/flow.h"

/* What stands for one of the item's values, in one copy. */
struct widened {
    LLVMValueRef first;  /* the first lane's, unless it is varying */
    LLVMValueRef *lanes; /* a vector for each component, unless it is uniform */
};

struct widener {
    const struct flow *flow;
    const struct processor *processor;
    LLVMValueRef function;
    size_t copy_count, frame_size;
    struct widened *values;       /* for each node and copy */
    struct widened *variables;    /* likewise, where a phi's operands are left for it */
    LLVMValueRef *masks;          /* for each level and copy; NULL where all used lanes run */
    LLVMValueRef *mask_variables; /* likewise, for loops */
    LLVMBasicBlockRef *blocks;
};

/* Copies that differ only in axes outside the flags share their values, which the first of them holds. */
static inline size_t first_like(const struct widener *widener, unsigned copies, size_t copy)
{
    size_t count = widener->flow->tile.copies[0].count;
    return (copies & 1 ? copy % count : 0) + (copies & 2 ? copy / count * count : 0);
}

static inline LLVMTypeRef wide_type(const struct widener *widener, LLVMTypeRef type)
{
    return LLVMVectorType(type, (unsigned)widener->flow->width);
}

LLVMValueRef first_of(const struct widener *widener, LLVMValueRef original, size_t copy);
LLVMValueRef lanes_of(const struct widener *widener, LLVMValueRef original, size_t copy, size_t component);
LLVMValueRef build_splat(const struct widener *widener, LLVMValueRef scalar);
/* Indexes below 0 are left open. Both vectors are of the tile's width, and the second may be NULL. */
LLVMValueRef build_shuffle(const struct widener *widener, LLVMValueRef one, LLVMValueRef other,
                           const int *indexes);
/* The same instruction on the first lanes' values. */
LLVMValueRef build_clone(const struct widener *widener, const struct node *node, size_t copy);

/* As a constant mask. */
LLVMValueRef used_lanes(const struct flow *flow);
/* The lanes that run the block, in any copy that shares values with this one under the flags. */
LLVMValueRef mask_of(const struct widener *widener, size_t block, unsigned copies, size_t copy);
LLVMValueRef build_any(const struct widener *widener, LLVMValueRef mask);

/* For any node but a phi, an array or a branch. */
struct widened widen_operation(const struct widener *widener, const struct node *node, size_t copy);
/* Its part for loads and stores. */
struct widened widen_transfer(const struct widener *widener, const struct node *node, size_t copy);
