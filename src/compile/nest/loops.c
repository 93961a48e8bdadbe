/* The loops over tiles. The outer ones count as one, of which each part of the routine takes a range. */
#include "compile/loop.h"
#include "compile/nest/emitter.h"

enum { ENOUGH_JOBS = 32 };

static size_t trip_length(const struct emitter *emitter, size_t index)
{
    const struct nest *nest = emitter->nest;
    return index == nest->lanes_index         ? nest->tiling.vectors * emitter->processor->lanes
           : index == nest->tiling.rows_index ? nest->tiling.rows
                                              : 1;
}

static struct position in_zone(const struct emitter *emitter, struct position position, size_t index,
                               struct span trips)
{
    size_t length = trip_length(emitter, index),
           left = emitter->statement->extents[index] - (trips.end - 1) * length;
    position.ranges[index] = (struct span){trips.start * length, (trips.end - 1) * length + 1};
    if (index == emitter->nest->lanes_index)
        position.lanes = min_size(length, left);
    else if (index == emitter->nest->tiling.rows_index)
        position.rows = min_size(length, left);
    return position;
}

/* A whole tile, in which no guard on that index fails. */
static bool is_plain(const struct emitter *emitter, const struct position *position, size_t index,
                     size_t trip)
{
    size_t length = trip_length(emitter, index);
    struct position own = in_zone(emitter, *position, index, (struct span){trip, trip + 1});
    bool is = (trip + 1) * length <= emitter->statement->extents[index];
    for (size_t i = 0; i < emitter->statement->bound_count; i++)
        if (emitter->statement->bounds[i].value.steps[index])
            is &= guards_hold_throughout(emitter, &own, 1U << i, 0) &&
                  guards_hold_throughout(emitter, &own, 1U << i, length - 1);
    return is;
}

/* Of so many of the innermost loops. Those with a digit are in the count of jobs. */
static void build_loops(const struct emitter *emitter, const struct position *position, size_t level,
                        const LLVMValueRef *digits)
{
    if (level == 0) {
        build_tile(emitter, position);
        return;
    }
    size_t index = emitter->nest->loops[level - 1],
           trips = count_trips(emitter->nest, emitter->processor, index);
    LLVMValueRef digit = digits[level - 1];
    LLVMBasicBlockRef after = new_block();
    for (struct span zone = {0}; zone.start < trips; zone.start = zone.end) {
        zone.end++;
        while (zone.end < trips && is_plain(emitter, position, index, zone.start) &&
               is_plain(emitter, position, index, zone.end))
            zone.end++;
        struct position own = in_zone(emitter, *position, index, zone);
        struct loop loop = {0};
        LLVMBasicBlockRef otherwise = NULL;
        if (digit && zone.end < trips) {
            LLVMBasicBlockRef inside = new_block();
            LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, digit, number(zone.end), ""), inside,
                            otherwise = new_block());
            LLVMPositionBuilderAtEnd(builder, inside);
        } else if (!digit && span_size(zone) > 1) {
            loop = begin_loop(number(zone.start), number(zone.end));
        }
        advance(emitter, &own, index,
                span_size(zone) == 1 ? number(zone.start)
                : digit              ? digit
                                     : loop.counter);
        build_loops(emitter, &own, level - 1, digits);
        if (loop.counter)
            end_loop(loop, number(1));
        if (otherwise) {
            LLVMBuildBr(builder, after);
            LLVMPositionBuilderAtEnd(builder, otherwise);
        }
    }
    LLVMBuildBr(builder, after);
    LLVMPositionBuilderAtEnd(builder, after);
}

LLVMModuleRef build_nest(const struct nest *nest, const struct processor *processor, const char *name)
{
    struct emitter emitter = {nest, &nest->statement, .processor = processor};
    struct position position = {.rows = 1};
    find_dependencies(emitter.statement, emitter.dependencies);
    LLVMModuleRef module = LLVMModuleCreateWithName("");
    struct routine_draft routine = begin_routine(module, name);
    for (size_t i = 0; i < nest->statement.access_count; i++)
        position.pointers[i] =
            build_load(POINTER, routine.arguments, nest->statement.accesses[i].memory * sizeof(void *));
    for (size_t i = 0; i < nest->statement.index_count; i++)
        position.ranges[i] = (struct span){0, nest->statement.extents[i]};
    if (nest->prefetched != NONE)
        position.prefetch =
            build_offset(position.pointers[nest->prefetched], number((size_t)nest->prefetch.base));
    size_t jobs = 1, first = nest->loop_count;
    while (first && jobs < ENOUGH_JOBS)
        jobs *= count_trips(nest, processor, nest->loops[--first]);
    struct loop loop = begin_share(&routine, number(jobs));
    LLVMValueRef digits[MAX_INDEXES] = {0}, rest = loop.counter;
    for (size_t level = first; level < nest->loop_count; level++) {
        LLVMValueRef trips = number(count_trips(nest, processor, nest->loops[level]));
        digits[level] = LLVMBuildURem(builder, rest, trips, "");
        rest = LLVMBuildUDiv(builder, rest, trips, "");
    }
    build_loops(&emitter, &position, nest->loop_count, digits);
    end_loop(loop, number(1));
    end_routine(&routine, name, nest->tiling.cycles, jobs, 0);
    return module;
}
