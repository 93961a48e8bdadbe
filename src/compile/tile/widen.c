/* The tile's function has the item's blocks, and enters one if any lane does. Phis pass through variables,
 * which each way into their block sets for its own lanes. */
#include "compile/front/front.h"
#include "compile/tile/widener.h"

#include <string.h>

#define EACH_COPY(copy, widener, copies)                                                                     \
    for (size_t copy = 0; copy < (widener)->copy_count; copy++)                                              \
        if (first_like(widener, copies, copy) == copy)

static struct widened build_affine(const struct widener *widener, LLVMValueRef first, struct shape shape)
{
    struct widened made = {.first = first};
    if (shape.kind == UNIFORM)
        return made;
    LLVMValueRef offsets[MAX_LANES];
    const struct tile *tile = &widener->flow->tile;
    for (size_t lane = 0; lane < widener->flow->width; lane++) {
        size_t used = min_size(lane, lanes_used(tile) - 1);
        offsets[lane] = number(used % tile->lanes[0].count * (size_t)shape.strides[0] +
                               used / tile->lanes[0].count * (size_t)shape.strides[1]);
    }
    LLVMValueRef steps = LLVMConstVector(offsets, (unsigned)widener->flow->width);
    made.lanes = NEW(&memory, LLVMValueRef, 1);
    *made.lanes = LLVMTypeOf(first) == POINTER
                      ? build_offset(first, steps)
                      : LLVMBuildAdd(builder, build_splat(widener, first), steps, "");
    return made;
}

static struct widened widen_parameter(const struct widener *widener, size_t index, size_t copy)
{
    const struct tile *tile = &widener->flow->tile;
    struct tile lanes_alone = {{tile->lanes[0], tile->lanes[1]}, {{0, 1}, {0, 1}}};
    struct shape shape = widener->flow->nodes.items[index].shape;
    LLVMValueRef first = LLVMGetParam(widener->function, (unsigned)index);
    size_t steps = shape.copies & 1 ? copy % tile->copies[0].count : copy / tile->copies[0].count;
    if (shape.copies)
        first = LLVMBuildNSWAdd(builder, first, number(steps * tile_step(&lanes_alone, index)), "");
    return build_affine(widener, first, shape);
}

static struct widened widen_array(struct widener *widener, const struct node *node)
{
    size_t alignment = LLVMGetAlignment(node->value), start = round_up(widener->frame_size, alignment);
    size_t size =
        round_up(size_of(widener->flow->item->module, LLVMGetAllocatedType(node->value)), alignment);
    widener->frame_size = start + size * lanes_used(&widener->flow->tile);
    return build_affine(
        widener, build_offset(LLVMGetParam(widener->function, PARAMETER_FRAME), number(start)), node->shape);
}

static LLVMValueRef build_variable(LLVMTypeRef type)
{
    LLVMValueRef variable = LLVMBuildAlloca(builder, type, "");
    LLVMBuildStore(builder, LLVMConstNull(type), variable);
    return variable;
}

static LLVMValueRef read_variable(LLVMValueRef variable)
{
    return variable ? LLVMBuildLoad2(builder, LLVMGetAllocatedType(variable), variable, "") : NULL;
}

static LLVMValueRef *one_value(LLVMValueRef value)
{
    return value ? arena_copy(&memory, &value, sizeof(LLVMValueRef)) : NULL;
}

static void declare_variables(struct widener *widener)
{
    ENUMERATE (index, node, widener->flow->nodes) {
        if (node->opcode != LLVMPHI)
            continue;
        LLVMTypeRef type = LLVMTypeOf(node->value);
        EACH_COPY (copy, widener, node->shape.copies)
            widener->variables[index * widener->copy_count + copy] = (struct widened){
                node->shape.kind < VARYING ? build_variable(type) : NULL,
                one_value(node->shape.kind > UNIFORM ? build_variable(wide_type(widener, type)) : NULL)};
    }
    ENUMERATE (index, block, widener->flow->blocks)
        if (block->latch != NONE && block->level == index)
            EACH_COPY (copy, widener, block->mask_copies)
                widener->mask_variables[index * widener->copy_count + copy] =
                    build_variable(wide_type(widener, I1));
}

static void set_phis(const struct widener *widener, size_t from, size_t to)
{
    const struct flow *flow = widener->flow;
    const struct block *source = &flow->blocks.items[from], *target = &flow->blocks.items[to];
    for (size_t index = target->nodes.start; flow->nodes.items[index].opcode == LLVMPHI; index++) {
        const struct node *phi = &flow->nodes.items[index];
        unsigned way = 0;
        while (LLVMGetIncomingBlock(phi->value, way) != source->original)
            way++;
        LLVMValueRef given = LLVMGetIncomingValue(phi->value, way);
        bool is_inner = source->level != target->level && target->latch == NONE,
             is_partial = is_inner && merges_lanes(flow, phi);
        if (is_inner && LLVMIsUndef(given))
            continue;
        EACH_COPY (copy, widener, phi->shape.copies) {
            const struct widened *variable = &widener->variables[index * widener->copy_count + copy];
            if (variable->first)
                LLVMBuildStore(builder, first_of(widener, given, copy), variable->first);
            if (!variable->lanes)
                continue;
            LLVMValueRef lanes = lanes_of(widener, given, copy, 0);
            if (is_partial)
                lanes = LLVMBuildSelect(builder, mask_of(widener, from, phi->shape.copies, copy), lanes,
                                        read_variable(*variable->lanes), "");
            LLVMBuildStore(builder, lanes, *variable->lanes);
        }
    }
}

/* Gives the level its lanes: those of the block for which the condition is as wanted, or all if it is NULL.
 * Tells whether there are any. */
static LLVMValueRef enter_level(struct widener *widener, size_t level, size_t from, LLVMValueRef condition,
                                bool wanted)
{
    unsigned copies = widener->flow->blocks.items[level].mask_copies;
    LLVMValueRef none = LLVMConstNull(wide_type(widener, I1)), any = none;
    EACH_COPY (copy, widener, copies) {
        LLVMValueRef mask = mask_of(widener, from, copies, copy),
                     variable = widener->mask_variables[level * widener->copy_count + copy];
        if (condition) {
            LLVMValueRef holds = LLVMBuildFreeze(builder, lanes_of(widener, condition, copy, 0), "");
            mask = LLVMBuildAnd(builder, mask, wanted ? holds : LLVMBuildNot(builder, holds, ""), "");
        }
        if (variable)
            LLVMBuildStore(builder, mask, variable);
        else
            widener->masks[level * widener->copy_count + copy] = mask;
        any = any == none ? mask : LLVMBuildOr(builder, any, mask, "");
    }
    return build_any(widener, any);
}

static void widen_branch(struct widener *widener, size_t index)
{
    const struct block *blocks = widener->flow->blocks.items, *block = &blocks[index];
    const size_t *to = block->successors;
    for (size_t i = 0; i < block->successor_count; i++)
        set_phis(widener, index, to[i]);
    if (block->successor_count == 0) {
        LLVMBuildRet(builder, LLVMConstInt(I32, (uint64_t)STATE_DONE, true));
    } else if (block->successor_count == 1) {
        if (blocks[*to].level == *to)
            enter_level(widener, *to, index, NULL, true);
        LLVMBuildBr(builder, widener->blocks[*to]);
    } else {
        LLVMValueRef condition = LLVMGetCondition(LLVMGetBasicBlockTerminator(block->original));
        size_t inner = block->header != NONE ? block->header : index + 1, way = to[1] == inner;
        if (blocks[inner].level == inner)
            LLVMBuildCondBr(builder, enter_level(widener, inner, index, condition, way == 0),
                            widener->blocks[inner], widener->blocks[to[1 - way]]);
        else
            LLVMBuildCondBr(builder, first_of(widener, condition, 0), widener->blocks[to[0]],
                            widener->blocks[to[1]]);
    }
}

static void widen_node(struct widener *widener, size_t index)
{
    const struct node *node = &widener->flow->nodes.items[index];
    EACH_COPY (copy, widener, node->shape.copies) {
        const struct widened *variable = &widener->variables[index * widener->copy_count + copy];
        struct widened *made = &widener->values[index * widener->copy_count + copy];
        if (!node->opcode)
            *made = widen_parameter(widener, index, copy);
        else if (node->opcode == LLVMPHI)
            *made = (struct widened){read_variable(variable->first),
                                     one_value(read_variable(variable->lanes ? *variable->lanes : NULL))};
        else if (node->opcode == LLVMAlloca)
            *made = widen_array(widener, node);
        else if (!is_remark(node->value))
            *made = widen_operation(widener, node, copy);
    }
    if (node->opcode == LLVMCall && strcmp(callee_name(node->value), BARRIER) == 0) {
        LLVMBasicBlockRef rest = new_block();
        LLVMBuildBr(builder, rest);
        LLVMPositionBuilderAtEnd(builder, rest);
    }
}

static void mask_tail(struct widener *widener)
{
    const struct flow *flow = widener->flow;
    size_t axis = flow->tile.lanes[0].axis;
    LLVMValueRef extent = build_extent(flow->item, axis, LLVMGetParam(widener->function, PARAMETER_CALL));

    EACH_COPY (copy, widener, flow->blocks.items->mask_copies) {
        LLVMValueRef is_inside =
            LLVMBuildICmp(builder, LLVMIntULT, lanes_of(widener, flow->nodes.items[axis].value, copy, 0),
                          build_splat(widener, extent), "");
        widener->masks[copy] = LLVMBuildAnd(builder, is_inside, used_lanes(flow), "");
    }
}

LLVMValueRef widen(const struct flow *flow, const struct processor *processor, size_t *frame_size)
{
    size_t copies = flow->tile.copies[0].count * flow->tile.copies[1].count, blocks = flow->blocks.count;
    struct widener widener = {flow,
                              processor,
                              item_add_function(flow->item, "thneed.tile"),
                              copies,
                              0,
                              NEW(&memory, struct widened, flow->nodes.count * copies),
                              NEW(&memory, struct widened, flow->nodes.count * copies),
                              NEW(&memory, LLVMValueRef, blocks * copies),
                              NEW(&memory, LLVMValueRef, blocks * copies),
                              NEW(&memory, LLVMBasicBlockRef, blocks)};
    for (unsigned i = PARAMETER_CALL + 1; i <= LLVMCountParams(widener.function); i++)
        if (LLVMGetEnumAttributeAtIndex(flow->item->function, i, attribute_kind("noalias")) ||
            (i == PARAMETER_FRAME + 1 && !flow->item->cooperates))
            add_attribute(widener.function, i, "noalias");
    declare_variables(&widener);
    for (size_t i = 0; i < flow->blocks.items->nodes.start; i++)
        widen_node(&widener, i);
    if (flow->has_tail)
        mask_tail(&widener);
    for (size_t i = 0; i < blocks; i++)
        widener.blocks[i] = new_block();
    LLVMBuildBr(builder, widener.blocks[0]);
    ENUMERATE (index, block, flow->blocks) {
        LLVMPositionBuilderAtEnd(builder, widener.blocks[index]);
        for (size_t i = index * copies; i < (index + 1) * copies; i++)
            widener.masks[i] =
                widener.mask_variables[i] ? read_variable(widener.mask_variables[i]) : widener.masks[i];
        for (size_t i = block->nodes.start; i + 1 < block->nodes.end; i++)
            widen_node(&widener, i);
        widen_branch(&widener, index);
    }
    *frame_size = widener.frame_size;
    return widener.function;
}
