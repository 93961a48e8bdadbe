#include "compile/tile/flow.h"

#include <stdlib.h>

/* In cycles, on a core that does two vector operations in one. */
static const double LOAD = 0.5, STORE = 1, SHUFFLE = 1, GATHER_LANE = 3, SCATTER_LANE = 4;

static int compare_places(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

/* False if an address lies between two elements. */
static bool find_places(const struct flow *flow, struct shape address, struct transfer *transfer)
{
    int64_t size = (int64_t)transfer->element_size, first_count = (int64_t)flow->tile.lanes[0].count;
    transfer->is_contiguous = transfer->component_count == 1;
    for (int64_t lane = 0; lane < (int64_t)lanes_used(&flow->tile); lane++) {
        int64_t offset = lane % first_count * address.strides[0] + lane / first_count * address.strides[1];
        for (size_t i = 0; i < transfer->component_count; i++)
            transfer->places[i][lane] = offset / size + (int64_t)i;
        transfer->is_contiguous &= offset == lane * size;
    }
    return address.strides[0] % size == 0 && address.strides[1] % size == 0;
}

/* Gives the bytes from the first window's start to the last one's end. */
static size_t find_windows(const struct flow *flow, struct transfer *transfer, bool *has_repeats)
{
    int64_t sorted[MAX_WINDOWS];
    size_t count = 0;
    for (size_t i = 0; i < transfer->component_count; i++)
        for (size_t lane = 0; lane < lanes_used(&flow->tile); lane++)
            sorted[count++] = transfer->places[i][lane];
    qsort(sorted, count, sizeof *sorted, compare_places);
    struct window *last = NULL;
    for (size_t i = 0; i < count; i++) {
        *has_repeats |= i > 0 && sorted[i] == sorted[i - 1];
        if (!last || sorted[i] >= last->start + (int64_t)flow->width)
            *(last = &transfer->windows[transfer->window_count++]) = (struct window){sorted[i], true};
        last->has_one_element &= sorted[i] == last->start;
    }
    return last ? ((size_t)(last->start - transfer->windows->start) + flow->width) * transfer->element_size
                : 0;
}

static size_t count_shuffles(const struct flow *flow, const struct transfer *transfer)
{
    size_t count = 0;
    for (size_t i = 0; !transfer->is_contiguous && i < transfer->component_count; i++) {
        size_t touched = 0;
        for (const struct window *window = transfer->windows;
             window < transfer->windows + transfer->window_count; window++) {
            bool touches = false;
            for (size_t lane = 0; lane < lanes_used(&flow->tile); lane++)
                touches |= (uint64_t)(transfer->places[i][lane] - window->start) < flow->width;
            touched += touches;
        }
        count += max_size(touched, 2) - 1;
    }
    return count;
}

void plan_transfer(const struct flow *flow, const struct node *node, struct transfer *transfer)
{
    bool is_load = node->opcode == LLVMLoad, has_repeats = false;
    LLVMTypeRef type = LLVMTypeOf(is_load ? node->value : LLVMGetOperand(node->value, 0));
    struct shape address = operand_shape(flow, node, is_load ? 0 : 1);
    transfer->way = BY_SCALAR;
    transfer->cycles = is_load ? LOAD : STORE;
    if (is_load ? address.kind == UNIFORM : is_same_throughout(node->shape))
        return;
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    transfer->element = is_vector ? LLVMGetElementType(type) : type;
    transfer->element_size = size_of(flow->item->module, transfer->element);
    transfer->component_count = is_vector ? LLVMGetVectorSize(type) : 1;
    transfer->window_count = 0;
    transfer->way = BY_LANES;
    transfer->cycles =
        (double)(transfer->component_count * flow->width) * (is_load ? GATHER_LANE : SCATTER_LANE);
    if (address.kind == VARYING || address.may_be_constant || !find_places(flow, address, transfer))
        return;
    /* Under a mask, only one of the lanes is known to point into the memory. */
    bool is_near = find_windows(flow, transfer, &has_repeats) <= READ_MARGIN;
    if (is_masked(flow, node->block) && (is_load ? !is_near : has_repeats))
        return;
    double cycles = (double)transfer->window_count * (is_load ? LOAD : STORE) +
                    (double)count_shuffles(flow, transfer) * SHUFFLE * (is_load ? 1 : 2);
    if (cycles < transfer->cycles) {
        transfer->way = BY_WINDOWS;
        transfer->cycles = cycles;
    }
}
