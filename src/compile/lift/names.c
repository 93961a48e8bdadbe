/* Runs a statement on names, a term at a time for a whole batch of points. */
#include "compile/lift/names.h"

static struct {
    const struct statement *statement;
    const struct names *memories;
    size_t count;
    index_set dependencies[MAX_TERMS];
    struct naming namings[MAX_TERMS];
    uint32_t values[MAX_TERMS][BATCH], carries[MAX_FOLDS][BATCH];
    int32_t places[MAX_ACCESSES][BATCH], bounds[MAX_GUARDS][BATCH]; /* without the folds' indexes */
    bool is_inside[MAX_GUARDS][BATCH];                              /* at the present step */
    int64_t step[MAX_INDEXES];
    bool starts_bare; /* the fold that is running */
} run;

static void test_bounds(void)
{
    for (size_t i = 0; i < run.statement->bound_count; i++) {
        const struct bound *bound = &run.statement->bounds[i];
        int32_t shift = (int32_t)(form_at(&bound->value, run.step) - bound->value.base);
        for (size_t point = 0; point < BATCH; point++)
            run.is_inside[i][point] = (uint32_t)(run.bounds[i][point] + shift) < (uint32_t)bound->limit;
    }
}

/* Where a guard fails. */
static void replace_outside(uint32_t guards, uint32_t *restrict values, const uint32_t *restrict others)
{
    for (size_t i = 0; guards >> i; i++)
        for (size_t point = 0; guards >> i & 1 && point < BATCH; point++)
            values[point] = run.is_inside[i][point] ? values[point] : others[point];
}

static void fill(uint32_t *values, uint32_t name)
{
    for (size_t point = 0; point < BATCH; point++)
        values[point] = name;
}

static void load(size_t number, uint32_t *restrict values)
{
    const struct memory_access *access = &run.statement->accesses[number];
    struct names names = run.memories[access->memory];
    int64_t shift = form_at(&access->place, run.step) - access->place.base;
    for (size_t point = 0; point < run.count; point++) {
        size_t place = (size_t)(run.places[number][point] + shift);
        values[point] = place < names.count ? names.items[place] : OTHER_SALT;
    }
    uint32_t fallbacks[BATCH];
    if (access->guards) {
        fill(fallbacks, access->fallback);
        replace_outside(access->guards, values, fallbacks);
    }
}

static void compute(const struct term *term, struct naming naming, uint32_t *restrict values)
{
    static const uint32_t zeros[BATCH];
    const uint32_t *a = run.values[term->operands[0]],
                   *b = term->operand_count > 1 ? run.values[term->operands[1]] : zeros,
                   *c = term->operand_count > 2 ? run.values[term->operands[2]] : zeros;
    for (size_t point = 0; point < BATCH; point++)
        values[point] = name_of_result(naming, a[point], b[point], c[point]);
    /* A sum may start with its first term, which is the same as adding that to -0. */
    if (run.starts_bare && is_arithmetic(term, real_arithmetic(LLVMFAdd)))
        for (size_t point = 0; point < BATCH; point++)
            values[point] = a[point] == MINUS_ZERO   ? b[point]
                            : b[point] == MINUS_ZERO ? a[point]
                                                     : values[point];
}

static void evaluate(size_t number);

static void run_fold(size_t number)
{
    const struct term *term = &run.statement->terms[number];
    const struct fold *fold = &run.statement->folds[term->number];
    uint32_t *carry = run.carries[term->number], *next = run.values[term->operands[1]];
    memcpy(carry, run.values[term->operands[0]], sizeof *run.carries);
    run.starts_bare = *carry == MINUS_ZERO;
    for (size_t step = 0, count = count_points(run.statement, fold->indexes); step < count; step++) {
        find_point(run.statement, fold->indexes,
                   fold->period ? step - step % fold->period + fold->order[step % fold->period] : step,
                   run.step);
        test_bounds();
        for (size_t inner = 0; inner < number; inner++)
            if (run.dependencies[inner] & fold->indexes)
                evaluate(inner);
        replace_outside(fold->guards, next, carry);
        memcpy(carry, next, sizeof *run.carries);
    }
    memcpy(run.values[number], carry, sizeof *run.carries);
    run.starts_bare = false;
    memset(run.step, 0, sizeof run.step);
    test_bounds();
}

static void evaluate(size_t number)
{
    const struct term *term = &run.statement->terms[number];
    switch (term->kind) {
    case TERM_CONSTANT:
        fill(run.values[number], name_of_constant(term->number));
        break;
    case TERM_LOAD:
        load(term->number, run.values[number]);
        break;
    case TERM_ARITHMETIC:
        compute(term, run.namings[number], run.values[number]);
        break;
    case TERM_CARRY:
        memcpy(run.values[number], run.carries[term->number], sizeof *run.carries);
        break;
    case TERM_FOLD:
        run_fold(number);
    }
}

void name_points(const struct statement *statement, const struct names *memories, const size_t *points,
                 size_t count, uint32_t *names)
{
    index_set outputs = output_indexes(statement);
    run.statement = statement;
    run.memories = memories;
    run.count = count;
    find_dependencies(statement, run.dependencies);
    for (size_t i = 0; i < count; i++) {
        int64_t point[MAX_INDEXES] = {0};
        find_point(statement, outputs, points[i], point);
        for (size_t j = 0; j < statement->access_count; j++)
            run.places[j][i] = (int32_t)form_at(&statement->accesses[j].place, point);
        for (size_t j = 0; j < statement->bound_count; j++)
            run.bounds[j][i] = (int32_t)form_at(&statement->bounds[j].value, point);
    }
    test_bounds();
    for (size_t i = 0; i < statement->term_count; i++) {
        run.namings[i] = naming_of(statement->terms[i].arithmetic);
        if (!(run.dependencies[i] & ~outputs))
            evaluate(i);
    }
    memcpy(names, run.values[first_store(statement)->stored], count * sizeof *names);
}
