/* The tile with the fewest cycles, by a model of a core that starts two vector operations and two loads in
 * each. */
#include "compile/nest/nest.h"

#include <math.h>

enum {
    LATENCY = 4,
    TILE_OVERHEAD = 12,
    DIVISION = 6,
    CACHE_BYTES_A_CYCLE = 24,
    CACHE_SIZE = 600 << 10,
    LARGEST_BODY = 2000
};

/* Counts of terms, by whether they differ along the lanes and along the rows. */
struct work {
    double operations[2][2], transfers[2][2];
};

struct workload {
    const struct processor *processor;
    struct work step, rest;
    double steps, chain; /* of the fold, and the operations in each that wait for each other */
    double points;       /* of the indexes outside the tile */
    size_t lanes, rows;
};

static struct workload describe(const struct statement *statement, index_set lanes, index_set rows,
                                const struct processor *processor)
{
    const struct term *fold = last_fold(statement);
    index_set dependencies[MAX_TERMS], inner = fold ? statement->folds[fold->number].indexes : 0;
    struct workload load = {processor, .steps = fold ? (double)count_points(statement, inner) : 0,
                            .points =
                                (double)count_points(statement, output_indexes(statement) & ~lanes & ~rows),
                            .lanes = count_points(statement, lanes), .rows = count_points(statement, rows)};
    double waits[MAX_TERMS];
    find_dependencies(statement, dependencies);
    for (size_t i = 0; i < statement->term_count; i++) {
        const struct term *term = &statement->terms[i];
        struct work *work = dependencies[i] & inner ? &load.step : &load.rest;
        bool is_wide = dependencies[i] & lanes, is_tall = dependencies[i] & rows;
        work->transfers[is_wide][is_tall] += term->kind == TERM_LOAD;
        if (term->kind == TERM_ARITHMETIC)
            work->operations[is_wide][is_tall] += term->arithmetic.opcode == LLVMFDiv ? DIVISION : 1;
        waits[i] = term->kind == TERM_CARRY ? 0 : -INFINITY;
        for (size_t j = 0; term->kind == TERM_ARITHMETIC && j < term->operand_count; j++)
            waits[i] = fmax(waits[i], waits[term->operands[j]] + 1);
    }
    load.chain = fold ? waits[fold->operands[1]] : 0;
    EACH_ACCESS(access, statement)
    load.rest.transfers[1][1] += 2 * is_store(access);
    return load;
}

static double total(const double counts[2][2], double vectors, double rows)
{
    return counts[0][0] + counts[0][1] * rows + (counts[1][0] + counts[1][1] * rows) * vectors;
}

static double work_cycles(const struct work *work, double vectors, double rows)
{
    double operations = total(work->operations, vectors, rows),
           transfers = total(work->transfers, vectors, rows);
    return fmax(operations, transfers) / 2 + fmin(operations, transfers) / 16;
}

static double tile_cycles(const struct workload *load, size_t vectors, size_t rows)
{
    if (!vectors || !rows)
        return 0;
    double width = (double)vectors, height = (double)rows,
           vector_size = (double)(load->processor->lanes * ELEMENT_SIZE);
    /* What the rows share comes from the second cache, or if that is too small, from further away. */
    double shared = load->step.transfers[1][0] * width * vector_size;
    double fetching = shared / CACHE_BYTES_A_CYCLE * (shared * load->steps > CACHE_SIZE ? 2 : 1);
    double step = fmax(fmax(work_cycles(&load->step, width, height) + 0.25, LATENCY * load->chain), fetching);
    return TILE_OVERHEAD + load->steps * step + work_cycles(&load->rest, width, height);
}

static bool fits(const struct workload *load, size_t vectors, size_t rows)
{
    double width = (double)vectors, height = (double)rows;
    if (vectors * rows > 1 &&
        total(load->step.operations, width, height) + total(load->rest.operations, width, height) >
            LARGEST_BODY)
        return false;
    if (load->steps == 0)
        return rows == 1 && vectors <= 4;
    double held = fmin(load->step.transfers[1][0] * width, load->step.transfers[0][1] * height);
    double passing = fmin(total(load->step.operations, 1, 1), 4);
    return vectors * rows == 1 ||
           width * height + fmax(held, 1) + passing <= (double)load->processor->registers;
}

static double all_cycles(const struct workload *load, size_t vectors, size_t rows)
{
    size_t width = round_up(load->lanes, load->processor->lanes) / load->processor->lanes;
    const size_t widths[] = {vectors, width % vectors}, heights[] = {rows, load->rows % rows};
    const size_t across[] = {width / vectors, widths[1] > 0}, down[] = {load->rows / rows, heights[1] > 0};
    double cycles = 0;
    for (size_t i = 0; i < 2; i++)
        for (size_t j = 0; j < 2; j++)
            cycles += (double)(across[i] * down[j]) * tile_cycles(load, widths[i], heights[j]);
    /* Half a tile more stands for the threads' uneven shares. */
    return cycles * load->points + tile_cycles(load, vectors, rows) / 2;
}

struct tiling choose_tiling(const struct statement *statement, index_set lanes,
                            const struct processor *processor)
{
    struct tiling best = {NONE, 1, 1, INFINITY};
    for (size_t index = 0; index <= statement->index_count; index++) {
        index_set along = INDEX_FLAG(index) & output_indexes(statement) & ~lanes;
        if (!along && index < statement->index_count)
            continue;
        struct workload load = describe(statement, lanes, along, processor);
        for (size_t vectors = 1; vectors <= MOST_VECTORS && (vectors - 1) * processor->lanes < load.lanes;
             vectors++)
            for (size_t rows = along ? 2 : 1;
                 rows <= min_size(load.rows, MOST_ROWS) && fits(&load, vectors, rows); rows++) {
                double cycles = all_cycles(&load, vectors, rows);
                best = cycles < best.cycles ? (struct tiling){along ? index : NONE, vectors, rows, cycles}
                                            : best;
            }
    }
    return best;
}

double ideal_cycles(const struct statement *statement, const struct processor *processor)
{
    struct workload load = describe(statement, 0, 0, processor);
    return load.points / (double)processor->lanes *
           (load.steps * total(load.step.operations, 1, 1) / 2 + work_cycles(&load.rest, 1, 1));
}

size_t count_trips(const struct nest *nest, const struct processor *processor, size_t index)
{
    size_t step = index == nest->lanes_index         ? nest->tiling.vectors * processor->lanes
                  : index == nest->tiling.rows_index ? nest->tiling.rows
                                                     : 1;
    return round_up(nest->statement.extents[index], step) / step;
}

void order_loops(struct nest *nest)
{
    const struct statement *statement = &nest->statement;
    index_set outputs = output_indexes(statement), outer = 0;
    int64_t largest = 0;
    EACH_ACCESS(access, statement)
    {
        struct interval range = form_range(statement, access, &access->place);
        index_set own = form_indexes(&access->place);
        if (own & ~outputs && range.most - range.least > largest)
            largest = range.most - range.least, outer = own & outputs;
    }
    const struct form *store = &first_store(statement)->place;
    nest->loop_count = sort_indexes(store, outputs & ~outer, nest->loops);
    nest->loop_count += sort_indexes(store, outer, nest->loops + nest->loop_count);
}
