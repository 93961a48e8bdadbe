/* A statement as a nest of loops around one tile of registers. Each output keeps its own order of operations.
 */
#pragma once

#include "compile/statement/statement.h"
#include "compile/tile/tile.h"

enum { MOST_VECTORS = 8, MOST_ROWS = 28 };
enum { ALONG_LANES, ALONG_ROWS, TILE_SIDES };

/* A tile has so many vectors along one index, for each of so many rows along another. The last tile along
 * either may be smaller. */
struct tiling {
    size_t rows_index; /* or NONE */
    size_t vectors, rows;
    double cycles; /* for the whole statement, if all that moves along the lanes is contiguous */
};

/* For a statement with one fold at most, and lanes along those indexes taken as one. */
struct tiling choose_tiling(const struct statement *statement, index_set lanes,
                            const struct processor *processor);
/* With nothing but arithmetic in the way, and all lanes in use. */
double ideal_cycles(const struct statement *statement, const struct processor *processor);

/* An access's memory is the number of one of the routine's arguments. */
struct nest {
    struct statement statement;
    size_t lanes_index;
    struct tiling tiling;
    int64_t tile_steps[MAX_ACCESSES]
                      [TILE_SIDES]; /* from one tile to the next; the places' steps hold within one */
    bool has_room[MAX_ACCESSES];    /* for all of its last vector */
    /* While tiles reuse one panel of weights, each of their steps asks for a little of the next. In bytes
     * from that access's argument, for each trip. */
    size_t prefetched; /* an access, or NONE */
    struct form prefetch;
    size_t loop_count, loops[MAX_INDEXES]; /* the outputs' indexes, from the innermost */
};

/* Sets the loops, so that the largest of what a fold loads is gone through once. */
void order_loops(struct nest *nest);
/* The tiles, or the values, that a loop goes through. */
size_t count_trips(const struct nest *nest, const struct processor *processor, size_t index);
/* The elements by which an access moves with each of them. */
static inline int64_t trip_step(const struct nest *nest, size_t access, size_t index)
{
    return index == nest->lanes_index         ? nest->tile_steps[access][ALONG_LANES]
           : index == nest->tiling.rows_index ? nest->tile_steps[access][ALONG_ROWS]
                                              : nest->statement.accesses[access].place.steps[index];
}
/* A module with a struct routine by that name. */
LLVMModuleRef build_nest(const struct nest *nest, const struct processor *processor, const char *name);
