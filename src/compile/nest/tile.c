/* One tile: its fold, and then its stores. */
#include "compile/loop.h"
#include "compile/nest/emitter.h"

/* In operations: a longer body gains nothing more. */
enum { UNROLLED = 160 };

struct folder {
    const struct emitter *emitter;
    const struct term *term;
    const struct fold *fold;
    size_t indexes[MAX_INDEXES], count; /* from the innermost */
    size_t step_size;                   /* in operations */
    LLVMValueRef sums[MOST_ROWS * MOST_VECTORS];
};

void advance(const struct emitter *emitter, struct position *position, size_t index, LLVMValueRef trips)
{
    const struct nest *nest = emitter->nest;
    if (position->prefetch)
        position->prefetch =
            build_offset(position->prefetch,
                         LLVMBuildNSWMul(builder, trips, number((size_t)nest->prefetch.steps[index]), ""));
    for (size_t i = 0; i < nest->statement.access_count; i++) {
        int64_t step = trip_step(nest, i, index);
        if (step)
            position->pointers[i] =
                build_offset(position->pointers[i],
                             LLVMBuildNSWMul(builder, trips, number((size_t)step * ELEMENT_SIZE), ""));
    }
}

bool guards_hold_throughout(const struct emitter *emitter, const struct position *position, uint32_t guards,
                            size_t row)
{
    for (size_t i = 0; guards >> i; i++) {
        const struct bound *bound = &emitter->statement->bounds[i];
        struct interval range = {bound->value.base, bound->value.base};
        EACH_INDEX(index, form_indexes(&bound->value))
        {
            int64_t step = bound->value.steps[index],
                    shift = index == emitter->nest->tiling.rows_index ? (int64_t)row : 0;
            *(step > 0 ? &range.least : &range.most) +=
                step * ((int64_t)position->ranges[index].start + shift);
            *(step > 0 ? &range.most : &range.least) +=
                step * ((int64_t)position->ranges[index].end - 1 + shift);
        }
        if (guards >> i & 1 && (range.least < 0 || range.most >= bound->limit))
            return false;
    }
    return true;
}

/* Steps that overlap load the same scalars. LLVM would keep those in registers that the sums need. */
static void hide_scalars(const struct emitter *emitter, struct position *position)
{
    size_t held = (position->rows + 1) * (count_vectors(emitter, position) + 1) + 2;
    LLVMTypeRef type = LLVMFunctionType(POINTER, &(LLVMTypeRef){POINTER}, 1, false);
    for (size_t i = 0; held > emitter->processor->registers && emitter->statement->bound_count &&
                       i < emitter->statement->access_count;
         i++)
        if (!emitter->statement->accesses[i].place.steps[emitter->nest->lanes_index])
            position->pointers[i] = LLVMBuildCall2(
                builder, type,
                LLVMGetInlineAsm(type, "", 0, "=r,0", 4, false, false, LLVMInlineAsmDialectATT, false),
                &position->pointers[i], 1, "");
}

static uint8_t carried_type(const struct folder *folder)
{
    return folder->emitter->statement->terms[folder->term->operands[1]].arithmetic.type;
}

static void build_step(struct folder *folder, struct position position)
{
    const struct emitter *emitter = folder->emitter;
    size_t vectors = count_vectors(emitter, &position);
    hide_scalars(emitter, &position);
    if (position.prefetch) {
        enum { READ = 0, SECOND_CACHE = 2, DATA = 1 };
        LLVMValueRef arguments[] = {position.prefetch, LLVMConstInt(I32, READ, false),
                                    LLVMConstInt(I32, SECOND_CACHE, false), LLVMConstInt(I32, DATA, false)};
        build_intrinsic("llvm.prefetch", &(LLVMTypeRef){POINTER}, 1, arguments, COUNT_OF(arguments));
    }
    struct tile_values tile = begin_values(emitter, &position, folder->sums);
    /* What the shorter side shares stays in registers. */
    for (size_t i = 0; i < vectors * position.rows; i++) {
        size_t row = vectors <= position.rows ? i / vectors : i % position.rows,
               vector = vectors <= position.rows ? i % vectors : i / position.rows;
        if (guards_hold_throughout(emitter, &position, folder->fold->guards, row))
            folder->sums[row * vectors + vector] =
                build_term(&tile, folder->term->operands[1], row, vector, carried_type(folder));
    }
}

static struct position at_value(const struct emitter *emitter, struct position position, size_t index,
                                size_t value)
{
    position.ranges[index] = (struct span){value, value + 1};
    advance(emitter, &position, index, number(value));
    return position;
}

static void build_period(struct folder *folder, const struct position *position, index_set indexes)
{
    for (size_t step = 0; step < folder->fold->period; step++) {
        int64_t point[MAX_INDEXES];
        struct position own = *position;
        find_point(folder->emitter->statement, indexes, folder->fold->order[step], point);
        EACH_INDEX(index, indexes)
        own = at_value(folder->emitter, own, index, (size_t)point[index]);
        build_step(folder, own);
    }
}

static bool have_like_guards(const struct emitter *emitter, struct position position, size_t index,
                             size_t one, size_t other)
{
    bool have = true;
    for (size_t i = 0; i < emitter->statement->bound_count; i++)
        for (size_t row = 0; emitter->statement->bounds[i].value.steps[index] && row < position.rows; row++) {
            position.ranges[index] = (struct span){one, one + 1};
            bool holds = guards_hold_throughout(emitter, &position, 1U << i, row);
            position.ranges[index] = (struct span){other, other + 1};
            have &= holds == guards_hold_throughout(emitter, &position, 1U << i, row);
        }
    return have;
}

static void build_steps(struct folder *folder, const struct position *position, size_t level);

static void build_loop(struct folder *folder, struct position position, size_t level, struct span values)
{
    size_t count = position.rows * count_vectors(folder->emitter, &position);
    LLVMValueRef carried[COUNT_OF(folder->sums)];
    struct loop loop = begin_loop(number(values.start), number(values.end));
    for (size_t i = 0; i < count; i++) {
        carried[i] = LLVMBuildPhi(builder, LLVMTypeOf(folder->sums[i]), "");
        LLVMAddIncoming(carried[i], &folder->sums[i], &loop.before, 1);
        folder->sums[i] = carried[i];
    }
    position.ranges[folder->indexes[level - 1]] = values;
    advance(folder->emitter, &position, folder->indexes[level - 1], loop.counter);
    build_steps(folder, &position, level - 1);
    for (size_t i = 0; i < count; i++)
        LLVMAddIncoming(carried[i], &folder->sums[i], &(LLVMBasicBlockRef){LLVMGetInsertBlock(builder)}, 1);
    end_loop(loop, number(1));
}

/* Of so many of the innermost indexes. */
static void build_steps(struct folder *folder, const struct position *position, size_t level)
{
    const struct emitter *emitter = folder->emitter;
    if (level == 0) {
        build_step(folder, *position);
        return;
    }
    size_t index = folder->indexes[level - 1], extent = emitter->statement->extents[index];
    index_set inner = folder->fold->indexes & (INDEX_FLAG(index + 1) - 1);
    size_t steps = count_points(emitter->statement, inner);
    if (steps == folder->fold->period) {
        build_period(folder, position, inner);
        return;
    }
    for (struct span zone = {0}; zone.start < extent; zone.start = zone.end) {
        zone.end++;
        while (steps * folder->step_size > UNROLLED && zone.end < extent &&
               have_like_guards(emitter, *position, index, zone.start, zone.end))
            zone.end++;
        struct position only = at_value(emitter, *position, index, zone.start);
        if (span_size(zone) == 1)
            build_steps(folder, &only, level - 1);
        else
            build_loop(folder, *position, level, zone);
    }
}

static void build_fold(struct folder *folder, struct position position)
{
    const struct emitter *emitter = folder->emitter;
    size_t vectors = count_vectors(emitter, &position);
    struct tile_values tile = begin_values(emitter, &position, NULL);
    folder->fold = &emitter->statement->folds[folder->term->number];
    for (size_t i = 0; i < position.rows * vectors; i++)
        folder->sums[i] =
            build_term(&tile, folder->term->operands[0], i / vectors, i % vectors, carried_type(folder));
    EACH_INDEX(index, folder->fold->indexes)
    folder->indexes[folder->count++] = index;
    for (size_t i = 0; i < emitter->statement->term_count; i++)
        if (emitter->statement->terms[i].kind == TERM_ARITHMETIC &&
            emitter->dependencies[i] & folder->fold->indexes)
            folder->step_size += position.rows * vectors;
    build_steps(folder, &position, folder->count);
}

void build_tile(const struct emitter *emitter, const struct position *position)
{
    struct folder folder = {emitter, .term = last_fold(emitter->statement)};
    if (folder.term)
        build_fold(&folder, *position);
    struct tile_values tile = begin_values(emitter, position, folder.sums);
    for (size_t row = 0; row < position->rows; row++)
        for (size_t vector = 0; vector < count_vectors(emitter, position); vector++)
            EACH_ACCESS(access, emitter->statement)
    if (is_store(access))
        build_store(&tile, access, row, vector);
}
