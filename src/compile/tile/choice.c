/* The tile with the fewest cycles for the whole launch, by a model of the processor. */
#include "compile/tile/flow.h"

#include <math.h>

enum {
    MOST_COPIES = 24,
    MOST_INSTRUCTIONS = 5000,
    FINALISTS = 4,
    TILE_OVERHEAD = 10,
    LATENCY = 4,
    VARYING_EXTENT = 64
};
static const double SCALAR = 0.25, VECTOR = 0.5, SPILL = 1.5;

struct candidate {
    struct tile tile;
    double cycles, total; /* for one tile, and for all */
};

size_t tile_step(const struct tile *tile, size_t axis)
{
    size_t step = 1;
    for (size_t i = 0; i < TILED_AXES; i++)
        step *= (tile->lanes[i].axis == axis ? tile->lanes[i].count : 1) *
                (tile->copies[i].axis == axis ? tile->copies[i].count : 1);
    return step;
}

static size_t count_copies(const struct tile *tile, unsigned copies)
{
    return (copies & 1 ? tile->copies[0].count : 1) * (copies & 2 ? tile->copies[1].count : 1);
}

static bool is_real(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    return kind == LLVMFloatTypeKind || kind == LLVMHalfTypeKind || kind == LLVMDoubleTypeKind;
}

static double cycles_of(const struct flow *flow, const struct node *node)
{
    static struct transfer transfer;
    double copies = (double)count_copies(&flow->tile, node->shape.copies);
    bool is_wide = node->shape.kind == VARYING;
    switch (node->opcode) {
    case LLVMLoad:
    case LLVMStore:
        plan_transfer(flow, node, &transfer);
        return copies * transfer.cycles;
    case LLVMPHI:
        return is_wide && merges_lanes(flow, node) ? copies * VECTOR : 0;
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMBitCast:
    case LLVMFreeze:
        return 0;
    case LLVMFDiv:
        return copies * (is_wide ? 6 : 3);
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        return copies *
               (node->operands[1] == NONE ? (is_wide ? 4 : 1) : 8 * (is_wide ? (double)flow->width : 1));
    default:
        /* Copies' indexes differ by constants, which cost nothing. */
        return is_wide || is_real(node->value) ? copies * VECTOR : SCALAR;
    }
}

/* Each sum that a loop carries waits for itself, and needs a register. */
static double loop_penalty(const struct flow *flow, const struct processor *processor, size_t header,
                           double cycles)
{
    const struct block *blocks = flow->blocks.items;
    double sums = 0, operations = 0, registers = 0;
    for (size_t i = blocks[header].nodes.start; i < blocks[blocks[header].latch].nodes.end; i++) {
        const struct node *node = &flow->nodes.items[i];
        if (node->block != header && blocks[node->block].latch != NONE)
            return 0;
        if (!is_real(node->value))
            continue;
        bool is_sum = node->opcode == LLVMPHI && node->block == header;
        sums += is_sum;
        registers += is_sum ? (double)count_copies(&flow->tile, node->shape.copies) : 0;
        operations += node->opcode == LLVMFAdd || node->opcode == LLVMCall;
    }
    double chain = sums ? operations / sums : 0,
           spilled = fmax(registers - 0.85 * (double)processor->registers, 0);
    return fmax(LATENCY * chain - cycles, 0) + spilled * SPILL;
}

static size_t extent_of(const struct item *item, size_t axis)
{
    return item->axes[axis].extent ? item->axes[axis].extent : VARYING_EXTENT;
}

static struct candidate weigh(struct flow *flow, const struct processor *processor, struct tile tile)
{
    struct candidate candidate = {tile, TILE_OVERHEAD, INFINITY};
    if (!find_shapes(flow, &tile))
        return candidate;
    size_t instructions = 0;
    double loop_cycles = 0, tiles = 1;
    for (size_t index = 0, header = 0; index < flow->blocks.count; index++) {
        const struct block *block = &flow->blocks.items[index];
        double cycles = 0;
        for (size_t i = block->nodes.start; i < block->nodes.end; i++) {
            cycles += cycles_of(flow, &flow->nodes.items[i]);
            instructions += count_copies(&tile, flow->nodes.items[i].shape.copies);
        }
        header = block->latch != NONE ? index : header;
        loop_cycles = (header == index ? 0 : loop_cycles) + cycles;
        candidate.cycles +=
            block->runs *
            (cycles + (block->header == header ? loop_penalty(flow, processor, header, loop_cycles) : 0));
    }
    for (size_t axis = 0; axis < MAX_AXES; axis++)
        tiles *= ceil((double)extent_of(flow->item, axis) / (double)tile_step(&tile, axis));
    /* Half a tile more stands for the threads' uneven shares, and each copy costs some time to compile. */
    if (instructions <= MOST_INSTRUCTIONS || count_copies(&tile, 3) == 1)
        candidate.total = candidate.cycles * (tiles + 0.5) * (1 + 0.002 * (double)count_copies(&tile, 3));
    return candidate;
}

/* Work-items of different groups cannot meet at a barrier. */
static bool may_tile(const struct item *item, size_t axis)
{
    return item->axes[axis].extent != 1 && (item->axes[axis].is_local || !item->cooperates);
}

static void keep_if_good(struct candidate *best, size_t count, struct candidate candidate)
{
    for (size_t i = 0; i < count; i++)
        if (candidate.total < best[i].total) {
            struct candidate displaced = best[i];
            best[i] = candidate;
            candidate = displaced;
        }
}

static size_t largest_divisor(size_t number, size_t limit)
{
    while (number % limit)
        limit--;
    return limit;
}

static void try_lanes(struct flow *flow, const struct processor *processor, struct candidate best[FINALISTS])
{
    const struct item *item = flow->item;
    for (size_t first = 0; first < MAX_AXES; first++) {
        size_t extent = extent_of(item, first);
        size_t counts[] = {min_size(extent, processor->lanes), largest_divisor(extent, processor->lanes)};
        for (size_t i = 0; may_tile(item, first) && i < 1U + (counts[1] != counts[0] && counts[1] > 1); i++)
            for (size_t second = 0; second < MAX_AXES; second++) {
                bool has_second = second != first && may_tile(item, second) && item->axes[second].extent;
                size_t more =
                    has_second ? largest_divisor(item->axes[second].extent, processor->lanes / counts[i]) : 1;
                if (more > 1 || second == first)
                    keep_if_good(
                        best, FINALISTS,
                        weigh(flow, processor,
                              (struct tile){{{first, counts[i]}, {second, more}}, {{0, 1}, {0, 1}}}));
            }
    }
}

/* One axis after the other, and then each again beside the other's choice. */
static struct candidate try_copies(struct flow *flow, const struct processor *processor,
                                   struct candidate best)
{
    for (size_t round = 0; round < 2 * TILED_AXES; round++) {
        struct tile tile = best.tile;
        struct part *own = &tile.copies[round % 2], *other = &tile.copies[1 - round % 2];
        for (own->axis = 0; own->axis < MAX_AXES; own->axis++) {
            own->count = 1;
            size_t step = tile_step(&tile, own->axis),
                   steps = (flow->item->axes[own->axis].extent + step - 1) / step;
            if (!may_tile(flow->item, own->axis) || (other->count > 1 && other->axis == own->axis))
                continue;
            /* The first round leaves room for the second. */
            for (own->count = 2;
                 own->count <= steps && own->count * other->count <= (round ? MOST_COPIES : 4); own->count++)
                if (steps % own->count == 0)
                    keep_if_good(&best, 1, weigh(flow, processor, tile));
        }
    }
    return best;
}

double choose_tile(struct flow *flow, const struct processor *processor)
{
    struct candidate best = weigh(flow, processor, (struct tile){{{0, 1}, {0, 1}}, {{0, 1}, {0, 1}}}),
                     finalists[FINALISTS];
    for (size_t i = 0; i < FINALISTS; i++)
        finalists[i].total = INFINITY;
    if (flow->is_structured && processor->lanes > 1)
        try_lanes(flow, processor, finalists);
    for (size_t i = 0; i < FINALISTS && isfinite(finalists[i].total); i++)
        keep_if_good(&best, 1, try_copies(flow, processor, finalists[i]));
    find_shapes(flow, &best.tile);
    return best.cycles;
}
