/* Loops are cut into zones in each of which every guard either holds or fails, so no code tests one. */
#pragma once

#include "compile/nest/nest.h"

/* Where the code that is being built stands. */
struct position {
    struct span ranges[MAX_INDEXES];     /* of each index; for a tiled one, of the tile's first value */
    LLVMValueRef pointers[MAX_ACCESSES]; /* without their places' bases */
    LLVMValueRef prefetch;
    size_t lanes, rows; /* that the tile has */
};

struct emitter {
    const struct nest *nest;
    const struct statement *statement;
    const struct processor *processor;
    index_set dependencies[MAX_TERMS];
};

/* Moves on by so many trips of an index's loop. */
void advance(const struct emitter *emitter, struct position *position, size_t index, LLVMValueRef trips);
/* Whether they hold for that row of the tile, throughout the position's ranges. */
bool guards_hold_throughout(const struct emitter *emitter, const struct position *position, uint32_t guards,
                            size_t row);

void build_tile(const struct emitter *emitter, const struct position *position);

/* A tile's values, of which each is built when it is first asked for. */
struct tile_values {
    const struct emitter *emitter;
    const struct position *position;
    LLVMValueRef *values;     /* for each term, row and vector */
    const LLVMValueRef *sums; /* the fold's values so far, for each row and vector */
};
struct tile_values begin_values(const struct emitter *emitter, const struct position *position,
                                const LLVMValueRef *sums);
LLVMValueRef build_term(const struct tile_values *tile, size_t term, size_t row, size_t vector, uint8_t type);
void build_store(const struct tile_values *tile, const struct memory_access *store, size_t row,
                 size_t vector);

static inline size_t count_vectors(const struct emitter *emitter, const struct position *position)
{
    return round_up(position->lanes, emitter->processor->lanes) / emitter->processor->lanes;
}
