#include "compile/nest/emitter.h"
#include "compile/tile/flow.h"

static LLVMTypeRef scalar_type(uint8_t type)
{
    return type == FLOAT ? LLVMFloatType() : type > REAL ? LLVMDoubleType() : LLVMIntType(type);
}

static LLVMTypeRef vector_type(const struct emitter *emitter, uint8_t type)
{
    return LLVMVectorType(scalar_type(type), (unsigned)emitter->processor->lanes);
}

static LLVMValueRef broadcast(const struct emitter *emitter, LLVMValueRef scalar)
{
    LLVMValueRef none =
        LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), (unsigned)emitter->processor->lanes));
    return LLVMBuildShuffleVector(builder, LLVMBuildInsertElement(builder, none, scalar, number(0), ""), none,
                                  LLVMConstNull(vector_type(emitter, 32)), "");
}

static LLVMValueRef scalar_constant(uint64_t bits, uint8_t type)
{
    return LLVMConstBitCast(LLVMConstInt(LLVMIntType(type % REAL), bits, false), scalar_type(type));
}

struct tile_values begin_values(const struct emitter *emitter, const struct position *position,
                                const LLVMValueRef *sums)
{
    size_t count = emitter->statement->term_count * position->rows * count_vectors(emitter, position);
    return (struct tile_values){emitter, position, NEW(&memory, LLVMValueRef, count), sums};
}

/* The elements of one vector. */
struct run_of_lanes {
    LLVMValueRef pointer;
    size_t start, step, count; /* the first two in bytes */
};

static struct run_of_lanes locate(const struct tile_values *tile, const struct memory_access *access,
                                  size_t row, size_t vector)
{
    const struct nest *nest = tile->emitter->nest;
    size_t width = tile->emitter->processor->lanes, step = (size_t)access->place.steps[nest->lanes_index];
    size_t start = (size_t)access->place.base + vector * width * step +
                   (row ? row * (size_t)access->place.steps[nest->tiling.rows_index] : 0);
    return (struct run_of_lanes){tile->position->pointers[access - nest->statement.accesses],
                                 start * ELEMENT_SIZE, step * ELEMENT_SIZE,
                                 min_size(width, tile->position->lanes - vector * width)};
}

static LLVMValueRef load_vector(const struct tile_values *tile, const struct memory_access *load, size_t row,
                                size_t vector)
{
    const struct emitter *emitter = tile->emitter;
    struct run_of_lanes lanes = locate(tile, load, row, vector);
    if (!guards_hold_throughout(emitter, tile->position, load->guards, row))
        return broadcast(emitter, scalar_constant(load->fallback, FLOAT));
    if (lanes.step == 0)
        return broadcast(emitter, build_load(LLVMFloatType(), lanes.pointer, lanes.start));
    if (lanes.step == ELEMENT_SIZE && (lanes.count == emitter->processor->lanes ||
                                       emitter->nest->has_room[load - emitter->statement->accesses]))
        return build_load(vector_type(emitter, FLOAT), lanes.pointer, lanes.start);
    LLVMValueRef gathered = LLVMConstNull(vector_type(emitter, FLOAT));
    for (size_t lane = 0; lane < lanes.count; lane++)
        gathered = LLVMBuildInsertElement(
            builder, gathered, build_load(LLVMFloatType(), lanes.pointer, lanes.start + lane * lanes.step),
            number(lane), "");
    return gathered;
}

static void store_at(LLVMValueRef value, LLVMValueRef pointer, size_t offset)
{
    LLVMSetAlignment(LLVMBuildStore(builder, value, build_offset(pointer, number(offset))), 1);
}

void build_store(const struct tile_values *tile, const struct memory_access *store, size_t row, size_t vector)
{
    const struct emitter *emitter = tile->emitter;
    if (!guards_hold_throughout(emitter, tile->position, store->guards, row))
        return;
    LLVMValueRef value = build_term(tile, store->stored, row, vector, FLOAT), mask[MAX_LANES];
    struct run_of_lanes lanes = locate(tile, store, row, vector);
    size_t width = emitter->processor->lanes;
    for (size_t lane = 0; lane < width; lane++)
        mask[lane] = LLVMConstInt(I1, lane < lanes.count, false);
    if (lanes.step != ELEMENT_SIZE)
        for (size_t lane = 0; lane < lanes.count; lane++)
            store_at(LLVMBuildExtractElement(builder, value, number(lane), ""), lanes.pointer,
                     lanes.start + lane * lanes.step);
    else if (lanes.count == width || emitter->nest->has_room[store - emitter->statement->accesses])
        store_at(value, lanes.pointer, lanes.start);
    else
        build_intrinsic("llvm.masked.store", (LLVMTypeRef[]){LLVMTypeOf(value), POINTER}, 2,
                        (LLVMValueRef[]){value, build_offset(lanes.pointer, number(lanes.start)),
                                         LLVMConstInt(I32, 1, false), LLVMConstVector(mask, (unsigned)width)},
                        4);
}

static LLVMValueRef build_call_of(const struct tile_values *tile, const struct term *term, LLVMValueRef *in)
{
    const struct term *last = &tile->emitter->statement->terms[term->operands[term->operand_count - 1]];
    const char *name = LLVMIntrinsicGetName(term->arithmetic.detail, &(size_t){0});
    if (is_arithmetic(term, multiply_add()) && last->kind == TERM_CONSTANT && last->number == MINUS_ZERO)
        return LLVMBuildFMul(builder, in[0], in[1], "");
    if (takes_flag(name))
        in[1] = scalar_constant(last->number, term->arithmetic.operand_types[1]);
    return build_intrinsic(name, &(LLVMTypeRef){LLVMTypeOf(in[0])}, 1, in, term->operand_count);
}

static LLVMValueRef build_arithmetic(const struct tile_values *tile, const struct term *term, size_t row,
                                     size_t vector)
{
    struct arithmetic arithmetic = term->arithmetic;
    LLVMValueRef in[MOST_OPERANDS] = {0};
    for (size_t i = 0; i < term->operand_count; i++)
        in[i] = build_term(tile, term->operands[i], row, vector, arithmetic.operand_types[i]);
    switch (arithmetic.opcode) {
    case LLVMCall:
        return build_call_of(tile, term, in);
    case LLVMICmp:
        return LLVMBuildICmp(builder, arithmetic.detail, in[0], in[1], "");
    case LLVMFCmp:
        return LLVMBuildFCmp(builder, arithmetic.detail, in[0], in[1], "");
    case LLVMSelect:
        return LLVMBuildSelect(builder, in[0], in[1], in[2], "");
    case LLVMFNeg:
        return LLVMBuildFNeg(builder, in[0], "");
    default:
        return term->operand_count == 1 ? LLVMBuildCast(builder, arithmetic.opcode, in[0],
                                                        vector_type(tile->emitter, arithmetic.type), "")
                                        : LLVMBuildBinOp(builder, arithmetic.opcode, in[0], in[1], "");
    }
}

LLVMValueRef build_term(const struct tile_values *tile, size_t term, size_t row, size_t vector, uint8_t type)
{
    const struct emitter *emitter = tile->emitter;
    const struct term *own = &emitter->statement->terms[term];
    if (own->kind == TERM_CONSTANT)
        return broadcast(emitter, scalar_constant(own->number, type));
    size_t vectors = count_vectors(emitter, tile->position);
    if (own->kind == TERM_CARRY || own->kind == TERM_FOLD)
        return LLVMBuildBitCast(builder, tile->sums[row * vectors + vector], vector_type(emitter, type), "");
    row = row && emitter->dependencies[term] & INDEX_FLAG(emitter->nest->tiling.rows_index) ? row : 0;
    vector = emitter->dependencies[term] & INDEX_FLAG(emitter->nest->lanes_index) ? vector : 0;
    LLVMValueRef *value = &tile->values[(term * tile->position->rows + row) * vectors + vector];
    if (!*value)
        *value = own->kind == TERM_LOAD
                     ? load_vector(tile, &emitter->statement->accesses[own->number], row, vector)
                     : build_arithmetic(tile, own, row, vector);
    return LLVMBuildBitCast(builder, *value, vector_type(emitter, type), "");
}
