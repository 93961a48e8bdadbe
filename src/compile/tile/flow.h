/* An item's function as arrays, and how each of its values differs within a tile. */
#pragma once

#include "base/table.h"
#include "compile/tile/tile.h"

struct shape {
    enum {
        UNKNOWN,
        UNIFORM, /* in all lanes of a copy */
        /* The first lane's plus a stride for each step. That overlooks overflows, so it serves for addresses
         * only, which have none. */
        AFFINE,
        VARYING
    } kind;
    int64_t strides[TILED_AXES];
    unsigned copies;      /* a flag for each of the tile's copied axes that it depends on */
    bool may_be_constant; /* it points into the program's own data, which has no margins */
};

struct node {
    LLVMValueRef value;
    LLVMOpcode opcode; /* 0 for a parameter */
    size_t block;
    size_t operand_count, *operands; /* nodes, or NONE for constants */
    struct shape shape;
};

struct block {
    LLVMBasicBlockRef original;
    struct span nodes;
    size_t successors[2], successor_count, first_predecessor;
    size_t latch, header; /* of the loop that it begins or ends, or NONE */
    size_t condition;     /* a node, or NONE */
    double runs;          /* an estimate, for one work-item */

    /* The lanes that run a block are those of its level. That is the block where they last parted ways: the
     * first after a branch that they differ in, or the header of a loop that they leave at different times.
     */
    size_t level, outer_level;
    unsigned mask_copies; /* of a level */
};

struct flow {
    const struct item *item;
    LIST(struct node) nodes;
    LIST(struct block) blocks; /* each after those that lead to it, but for a loop's way back */
    struct table indexes;      /* of both, by address */
    bool is_structured;        /* branches only skip blocks or repeat them, and those ranges nest */
    struct tile tile;          /* that the shapes are for */
    size_t width;              /* lanes of a vector, of which some may be unused */
    bool has_tail;             /* tiles at the end of the first axis of lanes reach past it */
};

void flow_create(const struct item *item, struct flow *flow);

static inline size_t flow_index(const struct flow *flow, const void *address)
{
    return table_get(&flow->indexes, (uintptr_t)address);
}

/* False if the function has something that cannot run in such a tile. */
bool find_shapes(struct flow *flow, const struct tile *tile);
struct shape operand_shape(const struct flow *flow, const struct node *node, size_t operand);

static inline bool is_same_throughout(struct shape shape)
{
    return shape.kind <= UNIFORM && !shape.copies;
}

static inline bool is_masked(const struct flow *flow, size_t block)
{
    return flow->blocks.items[block].level != 0 || flow->has_tail;
}

/* Whether lanes may come to the phi by different ways, and so need their own choice of its operands. */
bool merges_lanes(const struct flow *flow, const struct node *phi);
/* Of a call that each lane can make by itself: the intrinsic's name without its types, else NULL. */
const char *lanewise_intrinsic(LLVMValueRef call);
static inline bool divides(LLVMOpcode opcode)
{
    return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
}
/* Whether the intrinsic's second operand is a constant, and no vector. */
bool takes_flag(const char *intrinsic);
/* Calls that only tell the optimizer something. */
bool is_remark(LLVMValueRef instruction);

/* A load or a store at lanes' own addresses is made of whole vectors, each a window on memory. */
enum { MAX_COMPONENTS = 16, MAX_WINDOWS = MAX_COMPONENTS * MAX_LANES };

struct transfer {
    LLVMTypeRef element;
    size_t element_size, component_count;
    enum {
        BY_SCALAR,
        BY_WINDOWS,
        BY_LANES, /* a gather or a scatter */
    } way;
    bool is_contiguous;
    int64_t places[MAX_COMPONENTS][MAX_LANES]; /* in elements, from the first lane's address */
    struct window {
        int64_t start;
        bool has_one_element;
    } windows[MAX_WINDOWS];
    size_t window_count;
    double cycles;
};

void plan_transfer(const struct flow *flow, const struct node *node, struct transfer *transfer);

/* Leaves the flow with that tile's shapes, and gives the cycles of one. */
double choose_tile(struct flow *flow, const struct processor *processor);
/* Gives the function, and the bytes of the frame that it needs. Each barrier in it ends a block. */
LLVMValueRef widen(const struct flow *flow, const struct processor *processor, size_t *frame_size);
/* Has the function return at each barrier, and go on from there when it is called with that state. */
void split_at_barriers(LLVMValueRef function, size_t *frame_size);
