#include "compile/tile/flow.h"

#include <math.h>

enum { USUAL_TRIPS = 16 };

static void add_node(struct flow *flow, LLVMValueRef value, size_t block)
{
    table_set(&flow->indexes, &memory, (uintptr_t)value, flow->nodes.count);
    *APPEND(&memory, flow->nodes) = (struct node){value, LLVMGetInstructionOpcode(value), .block = block};
}

static void add_block(struct flow *flow, LLVMBasicBlockRef original)
{
    size_t index = flow->blocks.count, first = flow->nodes.count;
    table_set(&flow->indexes, &memory, (uintptr_t)original, index);
    for (LLVMValueRef at = LLVMGetFirstInstruction(original); at; at = LLVMGetNextInstruction(at))
        add_node(flow, at, index);
    *APPEND(&memory, flow->blocks) = (struct block){original,
                                                    {first, flow->nodes.count},
                                                    .first_predecessor = NONE,
                                                    .latch = NONE,
                                                    .header = NONE,
                                                    .condition = NONE,
                                                    .runs = 1};
}

static void link_block(struct flow *flow, size_t index)
{
    struct block *block = &flow->blocks.items[index];
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block->original);
    block->successor_count = min_size(LLVMGetNumSuccessors(end), 2);
    block->condition = block->successor_count == 2 ? flow_index(flow, LLVMGetCondition(end)) : NONE;
    for (unsigned i = 0; i < block->successor_count; i++) {
        size_t to = block->successors[i] = flow_index(flow, LLVMGetSuccessor(end, i));
        struct block *next = &flow->blocks.items[to];
        if (to > index) {
            next->first_predecessor = min_size(next->first_predecessor, index);
        } else {
            flow->is_structured &= next->latch == NONE && block->successor_count == 2;
            next->latch = index;
            block->header = to;
        }
    }
    bool is_last = index + 1 == flow->blocks.count;
    flow->is_structured &=
        is_last ? !block->successor_count
                : block->successor_count && (block->successors[0] == index + 1 ||
                                             block->successors[block->successor_count - 1] == index + 1);
}

/* What the block's branch skips or repeats. */
static struct span range_of(const struct flow *flow, size_t index)
{
    const struct block *block = &flow->blocks.items[index];
    if (block->header != NONE)
        return (struct span){block->header, index + 1};
    return (struct span){index + 1, block->successor_count == 2
                                        ? max_size(block->successors[0], block->successors[1])
                                        : index + 1};
}

static bool nests(const struct flow *flow, size_t index)
{
    struct span range = range_of(flow, index);
    bool is_loop = flow->blocks.items[index].header != NONE;
    for (size_t inner = range.start; inner < range.end - is_loop; inner++) {
        struct span own = range_of(flow, inner);
        if (own.start < range.start || own.end > range.end - is_loop ||
            (flow->blocks.items[inner].latch != NONE && flow->blocks.items[inner].latch >= range.end))
            return false;
    }
    return !is_loop || flow->blocks.items[range.start - 1].successor_count == 1;
}

static bool is_constant(LLVMValueRef value, double *number)
{
    if (LLVMIsAConstantInt(value))
        *number = (double)LLVMConstIntGetSExtValue(value);
    return LLVMIsAConstantInt(value) != NULL;
}

/* From a counter with a constant step that is compared with a constant. */
static double estimate_trips(const struct flow *flow, const struct block *header)
{
    for (size_t i = header->nodes.start; flow->nodes.items[i].opcode == LLVMPHI; i++) {
        LLVMValueRef counter = flow->nodes.items[i].value;
        double start = 0, step = 0, end = 0;
        for (unsigned way = 0; way < LLVMCountIncoming(counter); way++) {
            LLVMValueRef value = LLVMGetIncomingValue(counter, way);
            if (is_constant(value, &start) || LLVMGetInstructionOpcode(value) != LLVMAdd ||
                !is_constant(LLVMGetOperand(value, 1), &step))
                continue;
            LLVMValueRef compared[] = {value, counter};
            for (size_t j = 0; j < COUNT_OF(compared); j++)
                for (LLVMUseRef use = LLVMGetFirstUse(compared[j]); use; use = LLVMGetNextUse(use))
                    if (LLVMIsAICmpInst(LLVMGetUser(use)) &&
                        flow_index(flow, LLVMGetInstructionParent(LLVMGetUser(use))) == header->latch &&
                        is_constant(LLVMGetOperand(LLVMGetUser(use), 1), &end) &&
                        is_constant(LLVMGetIncomingValue(counter, 1 - way), &start) && step != 0)
                        return fmax(fabs((end - start) / step), 2);
        }
    }
    return USUAL_TRIPS;
}

void flow_create(const struct item *item, struct flow *flow)
{
    *flow = (struct flow){item, .is_structured = true};
    block_list blocks = order_blocks(item->function);
    for (unsigned i = 0; i < LLVMCountParams(item->function); i++)
        add_node(flow, LLVMGetParam(item->function, i), 0);
    EACH (block, blocks)
        add_block(flow, *block);
    EACH (node, flow->nodes) {
        node->operand_count =
            node->opcode && !LLVMIsATerminatorInst(node->value) ? (size_t)LLVMGetNumOperands(node->value) : 0;
        node->operands = NEW(&memory, size_t, node->operand_count);
        for (unsigned i = 0; i < node->operand_count; i++)
            node->operands[i] = flow_index(flow, LLVMGetOperand(node->value, i));
    }
    for (size_t i = 0; i < flow->blocks.count; i++)
        link_block(flow, i);
    ENUMERATE (index, block, flow->blocks) {
        flow->is_structured = flow->is_structured && nests(flow, index);
        double trips = block->latch == NONE ? 1 : estimate_trips(flow, block);
        for (size_t inner = index; block->latch != NONE && inner <= block->latch; inner++)
            flow->blocks.items[inner].runs *= trips;
    }
}
