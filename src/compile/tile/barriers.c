#include "compile/front/front.h"
#include "compile/tile/flow.h"

#include <string.h>

struct place {
    LLVMBasicBlockRef block;
    index_list predecessors;
    bool follows_barrier;
    LLVMValueRef marked_for; /* the last value that was found to be needed at its start */
};

struct map {
    LIST(struct place) places;
    struct table indexes;
};

static struct place *place_of(const struct map *map, LLVMBasicBlockRef block)
{
    return &map->places.items[table_get(&map->indexes, (uintptr_t)block)];
}

static struct map map_blocks(LLVMValueRef function)
{
    struct map map = {0};
    EACH_BLOCK (block, function) {
        table_set(&map.indexes, &memory, (uintptr_t)block, map.places.count);
        APPEND(&memory, map.places)->block = block;
    }
    ENUMERATE (index, place, map.places) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(place->block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            *APPEND(&memory, place_of(&map, LLVMGetSuccessor(end, i))->predecessors) = index;
    }
    return map;
}

/* Whether a barrier lies on some way from the value's making to the start of the block. */
static bool crosses_barrier(const struct map *map, LLVMValueRef value, struct place *place)
{
    if (place->block == LLVMGetInstructionParent(value) || place->marked_for == value)
        return false;
    place->marked_for = value;
    bool crosses = place->follows_barrier;
    EACH (before, place->predecessors)
        crosses = crosses || crosses_barrier(map, value, &map->places.items[*before]);
    return crosses;
}

/* A phi needs its operand at the end of the block that it comes from. */
static LLVMValueRef point_of_use(LLVMValueRef user, unsigned operand)
{
    return LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, operand)) : user;
}

static void keep_if_needed(const struct map *map, LLVMValueRef value, LLVMValueRef function,
                           size_t *frame_size)
{
    struct use {
        LLVMValueRef user;
        unsigned operand;
    };
    LIST(struct use) uses = {0};
    bool crosses = false;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        struct use found = {LLVMGetUser(use), 0};
        while (LLVMGetOperandUse(found.user, found.operand) != use)
            found.operand++;
        LLVMBasicBlockRef block = LLVMGetInstructionParent(point_of_use(found.user, found.operand));
        crosses = crosses || crosses_barrier(map, value, place_of(map, block));
        if (block != LLVMGetInstructionParent(value))
            *APPEND(&memory, uses) = found;
    }
    if (!crosses)
        return;
    LLVMTypeRef type = LLVMTypeOf(value);
    size_t size = size_of(LLVMGetGlobalParent(function), type),
           offset = round_up(*frame_size, min_size(size, 64));
    LLVMValueRef frame = LLVMGetParam(function, PARAMETER_FRAME);
    *frame_size = offset + size;
    EACH (use, uses) {
        LLVMPositionBuilderBefore(builder, point_of_use(use->user, use->operand));
        LLVMSetOperand(use->user, use->operand, build_load(type, frame, offset));
    }
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(value)));
    LLVMSetAlignment(LLVMBuildStore(builder, value, build_offset(frame, number(offset))), 1);
}

void split_at_barriers(LLVMValueRef function, size_t *frame_size)
{
    struct map map = map_blocks(function);
    value_list ends = {0}, values = list_instructions(function);
    EACH (at, values)
        if (strcmp(callee_name(*at), BARRIER) == 0) {
            *APPEND(&memory, ends) = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(*at));
            place_of(&map, LLVMGetSuccessor(LAST(ends), 0))->follows_barrier = true;
        }
    /* The first block only makes the lanes' ids, and runs each time. */
    LLVMBasicBlockRef first = LLVMGetEntryBasicBlock(function);
    EACH (value, values)
        if (LLVMGetInstructionParent(*value) != first)
            keep_if_needed(&map, *value, function, frame_size);
    LLVMValueRef start = LLVMGetBasicBlockTerminator(first);
    LLVMPositionBuilderBefore(builder, start);
    LLVMValueRef resume = LLVMBuildSwitch(builder, LLVMGetParam(function, PARAMETER_STATE),
                                          LLVMGetSuccessor(start, 0), (unsigned)ends.count);
    LLVMInstructionEraseFromParent(start);
    ENUMERATE (index, end, ends) {
        LLVMValueRef state = LLVMConstInt(I32, index + 1, false);
        LLVMAddCase(resume, state, LLVMGetSuccessor(*end, 0));
        LLVMPositionBuilderBefore(builder, *end);
        LLVMBuildRet(builder, state);
        LLVMInstructionEraseFromParent(*end);
    }
}
