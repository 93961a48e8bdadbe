
#include "compile/tile/flow.h"

#include <stdlib.h>
#include <string.h>

/* A larger stride in 32 bits is a hash's, and meant to overflow. */
enum { LARGEST_STRIDE = 1 << 26 };

const char *lanewise_intrinsic(LLVMValueRef call)
{
    static const char *const names[] = {
        "llvm.fma",      "llvm.fabs",     "llvm.sqrt",       "llvm.floor",    "llvm.ceil",
        "llvm.trunc",    "llvm.rint",     "llvm.nearbyint",  "llvm.round",    "llvm.roundeven",
        "llvm.minnum",   "llvm.maxnum",   "llvm.copysign",   "llvm.smin",     "llvm.smax",
        "llvm.umin",     "llvm.umax",     "llvm.abs",        "llvm.ctlz",     "llvm.cttz",
        "llvm.ctpop",    "llvm.bswap",    "llvm.bitreverse", "llvm.fshl",     "llvm.fshr",
        "llvm.sadd.sat", "llvm.uadd.sat", "llvm.ssub.sat",   "llvm.usub.sat", "llvm.is.fpclass"};
    const char *name = callee_name(call);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(name, names[i]) && name[strlen(names[i])] == '.')
            return names[i];
    return NULL;
}

bool takes_flag(const char *intrinsic)
{
    return is_among(intrinsic, " llvm.abs llvm.ctlz llvm.cttz llvm.is.fpclass ");
}

bool is_remark(LLVMValueRef instruction)
{
    const char *name = callee_name(instruction);
    return starts_with(name, "llvm.lifetime") || starts_with(name, "llvm.assume") ||
           starts_with(name, "llvm.experimental.noalias");
}

struct shape operand_shape(const struct flow *flow, const struct node *node, size_t operand)
{
    if (node->operands[operand] != NONE)
        return flow->nodes.items[node->operands[operand]].shape;
    return (struct shape){UNIFORM, .may_be_constant =
                                       LLVMTypeOf(LLVMGetOperand(node->value, (unsigned)operand)) == POINTER};
}

static struct shape join(struct shape a, struct shape b)
{
    struct shape both = a.kind >= b.kind ? a : b;
    if (a.kind && b.kind && memcmp(a.strides, b.strides, sizeof a.strides) != 0)
        both = (struct shape){.kind = VARYING};
    both.copies = a.copies | b.copies;
    both.may_be_constant = a.may_be_constant || b.may_be_constant;
    return both;
}

static const struct block *incoming_block(const struct flow *flow, const struct node *phi, size_t operand)
{
    return &flow->blocks.items[flow_index(flow, LLVMGetIncomingBlock(phi->value, (unsigned)operand))];
}

bool merges_lanes(const struct flow *flow, const struct node *phi)
{
    const struct block *own = &flow->blocks.items[phi->block];
    size_t defined = 0;
    bool has_inner = false, leaves_loop = false;
    for (size_t i = 0; own->latch == NONE && i < phi->operand_count; i++) {
        const struct block *from = incoming_block(flow, phi, i);
        if (LLVMIsUndef(LLVMGetOperand(phi->value, (unsigned)i)))
            continue;
        defined++;
        has_inner |= from->level != own->level;
        leaves_loop |= from->header != NONE;
    }
    return has_inner && (defined > 1 || leaves_loop);
}

static struct shape shape_of_phi(const struct flow *flow, const struct node *phi)
{
    struct shape shape = phi->shape;
    bool merges = merges_lanes(flow, phi);
    for (size_t i = 0; i < phi->operand_count; i++) {
        if (!LLVMIsUndef(LLVMGetOperand(phi->value, (unsigned)i)))
            shape = join(shape, operand_shape(flow, phi, i));
        if (merges)
            shape = join(
                shape,
                (struct shape){
                    VARYING, .copies = flow->blocks.items[incoming_block(flow, phi, i)->level].mask_copies});
    }
    shape.kind = shape.kind ? shape.kind : UNIFORM;
    return shape;
}

static unsigned width_of(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(LLVMTypeOf(value))
           : LLVMTypeOf(value) == POINTER                            ? 64
                                                                     : 0;
}

static void add_strides(int64_t *sum, struct shape term, int64_t factor)
{
    for (size_t i = 0; i < TILED_AXES; i++)
        sum[i] = (int64_t)((uint64_t)sum[i] + (uint64_t)term.strides[i] * (uint64_t)factor);
}

static bool has_multiples(struct shape shape, unsigned bits)
{
    return bits < 63 && !((shape.strides[0] | shape.strides[1]) & (((int64_t)1 << bits) - 1));
}

static void add_index_strides(const struct flow *flow, const struct node *node, int64_t *strides)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(node->value);
    add_strides(strides, operand_shape(flow, node, 0), 1);
    for (unsigned i = 1; i < node->operand_count; i++) {
        if (i > 1)
            type = LLVMGetTypeKind(type) == LLVMStructTypeKind
                       ? LLVMStructGetTypeAtIndex(
                             type, (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(node->value, i)))
                       : LLVMGetElementType(type);
        add_strides(strides, operand_shape(flow, node, i), (int64_t)size_of(flow->item->module, type));
    }
}

/* For a node none of whose operands is varying. */
static bool find_strides(const struct flow *flow, const struct node *node, int64_t *strides)
{
    struct shape first = operand_shape(flow, node, 0);
    LLVMValueRef second = node->operand_count > 1 ? LLVMGetOperand(node->value, 1) : NULL;
    bool has_constant = second && LLVMIsAConstantInt(second),
         may_extend = !flow->item->variant->has_huge_view;
    int64_t constant = has_constant ? LLVMConstIntGetSExtValue(second) : 0;
    switch (node->opcode) {
    case LLVMOr:
    case LLVMAdd:
    case LLVMSub:
        add_strides(strides, first, 1);
        add_strides(strides, operand_shape(flow, node, 1), node->opcode == LLVMSub ? -1 : 1);
        return node->opcode != LLVMOr || LLVMGetIsDisjoint(node->value);
    case LLVMXor:
    case LLVMMul:
    case LLVMShl:
        add_strides(strides, first,
                    node->opcode == LLVMShl ? (int64_t)((uint64_t)1 << (constant & 63)) : constant);
        return has_constant && (node->opcode != LLVMXor || constant == -1);
    case LLVMAShr:
    case LLVMLShr:
        for (size_t i = 0; i < TILED_AXES; i++)
            strides[i] = first.strides[i] >> (constant & 63);
        return has_constant && may_extend && constant + 32 <= width_of(node->value) &&
               has_multiples(first, (unsigned)constant);
    case LLVMAnd: { /* only one that keeps 32 bits or more, as a cast does */
        unsigned low = constant ? (unsigned)__builtin_ctzll((uint64_t)constant) : 63;
        uint64_t ones = (uint64_t)constant | (((uint64_t)1 << low) - 1);
        add_strides(strides, first, 1);
        return has_constant && may_extend && ones >= UINT32_MAX && !(ones & (ones + 1)) &&
               has_multiples(first, low);
    }
    case LLVMSExt:
    case LLVMZExt:
    case LLVMTrunc:
    case LLVMFreeze:
        add_strides(strides, first, 1);
        return may_extend || node->opcode == LLVMTrunc || node->opcode == LLVMFreeze;
    case LLVMSelect: {
        struct shape either = join(operand_shape(flow, node, 1), operand_shape(flow, node, 2));
        add_strides(strides, either, 1);
        return first.kind == UNIFORM && either.kind != VARYING;
    }
    case LLVMGetElementPtr:
        add_index_strides(flow, node, strides);
        return true;
    default:
        return false;
    }
}

static bool is_affine(const struct flow *flow, const struct node *node, int64_t *strides)
{
    unsigned width = width_of(node->value);
    if ((width != 32 && width != 64) || !find_strides(flow, node, strides))
        return false;
    return width == 64 || (llabs(strides[0]) < LARGEST_STRIDE && llabs(strides[1]) < LARGEST_STRIDE);
}

/* Each work-item's private array follows its neighbour's. */
static struct shape shape_of_array(const struct flow *flow, const struct node *node)
{
    const struct tile *tile = &flow->tile;
    int64_t size = (int64_t)round_up(size_of(flow->item->module, LLVMGetAllocatedType(node->value)),
                                     LLVMGetAlignment(node->value));
    unsigned copies = (tile->copies[0].count > 1) | (tile->copies[1].count > 1) << 1;
    if (flow->width == 1)
        return (struct shape){UNIFORM, .copies = copies};
    return (struct shape){AFFINE, {size, size * (int64_t)tile->lanes[0].count}, .copies = copies};
}

static struct shape shape_of(const struct flow *flow, const struct node *node)
{
    if (node->opcode == LLVMPHI)
        return shape_of_phi(flow, node);
    if (node->opcode == LLVMAlloca)
        return shape_of_array(flow, node);
    struct shape shape = {.kind = UNIFORM};
    for (size_t i = 0; i < node->operand_count; i++) {
        struct shape operand = operand_shape(flow, node, i);
        shape.kind = operand.kind > shape.kind ? operand.kind : shape.kind;
        shape.copies |= operand.copies;
        shape.may_be_constant |= operand.may_be_constant && LLVMTypeOf(node->value) == POINTER;
    }
    if (shape.kind == AFFINE && !is_affine(flow, node, shape.strides))
        shape = (struct shape){VARYING, .copies = shape.copies, .may_be_constant = shape.may_be_constant};
    /* Each copy has its own lanes to store. */
    if (node->opcode == LLVMStore && !is_same_throughout(shape))
        shape.copies |= flow->blocks.items[flow->blocks.items[node->block].level].mask_copies;
    return shape;
}

static struct shape shape_of_parameter(const struct tile *tile, size_t index)
{
    struct shape shape = {.kind = UNIFORM};
    for (size_t i = 0; i < TILED_AXES; i++) {
        shape.strides[i] = tile->lanes[i].count > 1 && tile->lanes[i].axis == index;
        shape.kind = shape.strides[i] ? AFFINE : shape.kind;
        shape.copies |= (unsigned)(tile->copies[i].count > 1 && tile->copies[i].axis == index) << i;
    }
    return shape;
}

static struct shape shape_of_branch(const struct flow *flow, const struct block *block)
{
    return block->condition == NONE ? (struct shape){.kind = UNIFORM}
                                    : flow->nodes.items[block->condition].shape;
}

static void begin_level(struct flow *flow, size_t index, struct shape condition)
{
    struct block *block = &flow->blocks.items[index];
    if (is_same_throughout(condition))
        return;
    block->mask_copies = flow->blocks.items[block->level].mask_copies | condition.copies;
    block->level = index;
}

static void find_level(struct flow *flow, size_t index)
{
    struct block *block = &flow->blocks.items[index];
    const struct block *before = &flow->blocks.items[block->first_predecessor];
    block->level = block->outer_level =
        before->header != NONE ? flow->blocks.items[before->header].outer_level : before->level;
    if (block->latch != NONE)
        begin_level(flow, index, shape_of_branch(flow, &flow->blocks.items[block->latch]));
    else if (before->header == NONE && block->first_predecessor + 1 == index)
        begin_level(flow, index, shape_of_branch(flow, before));
}

static bool is_plain(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind != LLVMVectorTypeKind && kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind;
}

static bool has_components(LLVMTypeRef type)
{
    return is_plain(type) ||
           (LLVMGetTypeKind(type) == LLVMVectorTypeKind && LLVMGetVectorSize(type) <= MAX_COMPONENTS &&
            LLVMGetElementType(type) != POINTER);
}

static bool can_widen(const struct node *node)
{
    LLVMValueRef value = node->value;
    switch (node->opcode) {
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return false;
    case LLVMLoad:
    case LLVMStore:
        return !LLVMGetVolatile(value) && LLVMGetOrdering(value) == LLVMAtomicOrderingNotAtomic &&
               (is_same_throughout(node->shape) ||
                has_components(LLVMTypeOf(node->opcode == LLVMLoad ? value : LLVMGetOperand(value, 0))));
    case LLVMCall:
        return is_same_throughout(node->shape) || is_remark(value) ||
               (lanewise_intrinsic(value) && is_plain(LLVMTypeOf(value)));
    case LLVMExtractElement:
    case LLVMInsertElement:
        return node->shape.kind == UNIFORM ||
               (LLVMIsAConstantInt(LLVMGetOperand(value, (unsigned)node->operand_count - 1)) &&
                has_components(LLVMTypeOf(LLVMGetOperand(value, 0))));
    case LLVMBitCast:
        return node->shape.kind == UNIFORM ||
               (has_components(LLVMTypeOf(value)) && has_components(LLVMTypeOf(LLVMGetOperand(value, 0))));
    case LLVMExtractValue:
        return node->shape.kind == UNIFORM;
    default:
        return node->shape.kind == UNIFORM || is_plain(LLVMTypeOf(value));
    }
}

/* Shapes only ever grow, so this ends. */
static bool refine(struct flow *flow)
{
    bool has_changed = false;
    ENUMERATE (index, block, flow->blocks) {
        size_t old_level = block->level;
        unsigned old_copies = block->mask_copies;
        if (index > 0)
            find_level(flow, index);
        has_changed |= block->level != old_level || block->mask_copies != old_copies;
        for (struct node *node = &flow->nodes.items[block->nodes.start];
             node < &flow->nodes.items[block->nodes.end]; node++) {
            struct shape shape = shape_of(flow, node);
            has_changed |= shape.kind != node->shape.kind || shape.copies != node->shape.copies ||
                           shape.may_be_constant != node->shape.may_be_constant;
            node->shape = shape;
        }
    }
    return has_changed;
}

bool find_shapes(struct flow *flow, const struct tile *tile)
{
    size_t extent = flow->item->axes[tile->lanes[0].axis].extent;
    flow->tile = *tile;
    flow->has_tail = tile->lanes[0].count > 1 && (!extent || extent % tile->lanes[0].count);
    for (flow->width = 1; flow->width < lanes_used(tile);)
        flow->width *= 2;
    ENUMERATE (index, node, flow->nodes)
        node->shape = node->opcode ? (struct shape){.kind = UNKNOWN} : shape_of_parameter(tile, index);
    EACH (block, flow->blocks)
        block->level = block->outer_level = block->mask_copies = 0;
    flow->blocks.items->mask_copies =
        flow->has_tail ? flow->nodes.items[tile->lanes[0].axis].shape.copies : 0;
    while (refine(flow))
        ;
    bool can = true;
    EACH (node, flow->nodes)
        can = can && can_widen(node);
    return can || lanes_used(tile) * tile->copies[0].count * tile->copies[1].count == 1;
}
