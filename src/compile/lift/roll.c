#include "compile/lift/roll.h"
#include "base/table.h"

#include <stdlib.h>

enum { LEAST_STEPS = 4, DEEPEST_CARRY = 5, MOST_SIDES = 16, MOST_VISITS = 400 };

static struct arena scratch = {.exhausted = abort};

/* A step is an operation, or a few, on the value so far and on other values: its sides. */
struct step {
    const struct value *before, *sides[MOST_SIDES];
    size_t side_count;
};

struct chain {
    const struct value *last; /* the result of the last step, which is the pattern for the others */
    LIST(struct step) steps;  /* from the last. The first's `before` is NULL if it starts from -0. */
};

struct roller {
    struct rolled *rolled;
    size_t parts_memory, ordinal, depth;
    struct table terms; /* by use */
    bool is_in_step;
};

static uint64_t identity(const struct value *value)
{
    return value->shape ^ value->name;
}

/* Each use of an element counts by itself, since two may be of the same one here, and not for other outputs.
 */
static uint64_t use_of(const struct value *value)
{
    return value->kind == VALUE_ELEMENT ? (uintptr_t)value : identity(value);
}

static bool leads_to(const struct value *value, const struct value *carry, size_t depth)
{
    bool does = identity(value) == identity(carry);
    for (size_t i = 0; !does && depth && value->depth > carry->depth && i < value->operand_count; i++)
        does = leads_to(value->operands[i], carry, depth - 1);
    return does;
}

/* Whether the value is made as the pattern is, with anything in the place of the carry. */
static bool match(const struct value *pattern, const struct value *carry, const struct value *value,
                  size_t depth, struct step *step)
{
    if (identity(pattern) == identity(carry)) {
        step->before = step->before ? step->before : value;
        return identity(step->before) == identity(value);
    }
    if (!leads_to(pattern, carry, depth)) {
        if (pattern->outline != value->outline || step->side_count == MOST_SIDES)
            return false;
        step->sides[step->side_count++] = value;
        return true;
    }
    if (value->kind != VALUE_RESULT ||
        memcmp(&value->arithmetic, &pattern->arithmetic, sizeof value->arithmetic) != 0)
        return false;
    struct step start = *step;
    for (size_t swaps = 0; swaps <= commutes(value->arithmetic); swaps++) {
        bool matches = true;
        *step = start;
        for (size_t i = 0; matches && i < value->operand_count; i++)
            matches =
                match(pattern->operands[i], carry, value->operands[i < 2 ? i ^ swaps : i], depth - 1, step);
        if (matches)
            return true;
    }
    return false;
}

static struct chain follow(const struct value *last, const struct value *carry)
{
    struct chain chain = {.last = last};
    const struct value *at = last;
    for (struct step step = {0}; match(last, carry, at, DEEPEST_CARRY, &step);
         at = step.before, step = (struct step){0})
        *APPEND(&scratch, chain.steps) = step;
    bool is_sum = last->arithmetic.opcode == LLVMFAdd && last->arithmetic.type == FLOAT &&
                  chain.steps.count && chain.steps.items->side_count == 1;
    if (is_sum && at->outline == chain.steps.items->sides[0]->outline)
        *APPEND(&scratch, chain.steps) = (struct step){NULL, {at}, 1};
    return chain;
}

/* The value before the last step is some operand, or an operand's operand, with the same last operation. */
static void find_longest(const struct value *last, const struct value *within, size_t depth,
                         struct chain *longest)
{
    for (size_t i = 0; depth && i < within->operand_count; i++) {
        const struct value *carry = within->operands[i];
        if (memcmp(&carry->arithmetic, &last->arithmetic, sizeof last->arithmetic) == 0) {
            struct chain chain = follow(last, carry);
            *longest = chain.steps.count > longest->steps.count ? chain : *longest;
        }
        if (longest->steps.count < LEAST_STEPS)
            find_longest(last, carry, depth - 1, longest);
    }
}

/* The elements that a step loads, each once. */
struct gathering {
    uint64_t seen[MOST_VISITS];
    const struct value *elements[MAX_ACCESSES];
    size_t seen_count, count;
};

static bool gather(const struct value *value, struct gathering *found)
{
    for (size_t i = 0; i < found->seen_count; i++)
        if (found->seen[i] == use_of(value))
            return true;
    if (found->seen_count == MOST_VISITS || found->count == MAX_ACCESSES)
        return false;
    found->seen[found->seen_count++] = use_of(value);
    if (value->kind == VALUE_ELEMENT)
        found->elements[found->count++] = value;
    bool fits = true;
    for (size_t i = 0; fits && i < value->operand_count; i++)
        fits = gather(value->operands[i], found);
    return fits;
}

/* A fold in the making. Its steps are counted from the first. */
struct draft {
    const struct chain *chain;
    enum { SIDE_LOADS, SIDE_SAME, SIDE_PART } kinds[MOST_SIDES];
    size_t count, load_count;
    int64_t *places;                         /* for each step and load */
    const struct value *loads[MAX_ACCESSES]; /* of the last step */
    size_t *ranks;                           /* the step at each point of the box */
    size_t index_count, extents[MAX_INDEXES];
    struct fold fold;
};

static const struct step *step_at(const struct draft *draft, size_t step)
{
    return &draft->chain->steps.items[draft->count - 1 - step];
}

static bool find_places(struct draft *draft)
{
    static struct gathering found;
    for (size_t side = 0; side < step_at(draft, 0)->side_count; side++) {
        const struct value *first = step_at(draft, 0)->sides[side];
        draft->kinds[side] = SIDE_SAME;
        for (size_t step = 1; step < draft->count; step++)
            if (identity(step_at(draft, step)->sides[side]) != identity(first))
                draft->kinds[side] = first->has_long_run ? SIDE_PART : SIDE_LOADS;
    }
    for (size_t step = 0; step < draft->count; step++) {
        found.count = found.seen_count = 0;
        for (size_t side = 0; side < step_at(draft, step)->side_count; side++)
            if (draft->kinds[side] == SIDE_LOADS && !gather(step_at(draft, step)->sides[side], &found))
                return false;
        if (step == 0)
            draft->places = NEW(&scratch, int64_t, draft->count * (draft->load_count = found.count) + 1);
        if (found.count != draft->load_count)
            return false;
        for (size_t i = 0; i < found.count; i++)
            draft->places[step * found.count + i] = (int64_t)(draft->loads[i] = found.elements[i])->number;
    }
    return true;
}

static int64_t place_at(const struct draft *draft, size_t point, size_t load)
{
    return draft->places[draft->ranks[point] * draft->load_count + load];
}

/* Whether an index with that stride and extent has the same steps throughout. */
static bool is_index(const struct draft *draft, size_t stride, size_t extent)
{
    for (size_t point = stride; point < draft->count; point++)
        for (size_t load = 0; point / stride % extent && load < draft->load_count; load++)
            if (place_at(draft, point, load) - place_at(draft, point - stride, load) !=
                place_at(draft, stride, load) - place_at(draft, 0, load))
                return false;
    return true;
}

static bool fit_box(struct draft *draft, size_t period)
{
    draft->index_count = 0;
    for (size_t stride = 1, extent; stride < draft->count; stride *= extent) {
        size_t left = (stride < period ? period : draft->count) / stride;
        for (extent = left; extent > 1 && (left % extent || !is_index(draft, stride, extent));)
            extent--;
        if (extent == 1 || draft->index_count == MAX_INDEXES)
            return false;
        draft->extents[draft->index_count++] = extent;
    }
    return true;
}

/* Unrolled steps may come in any order, so they are also tried in that of their first loads. */
static bool find_indexes(struct draft *draft)
{
    draft->ranks = NEW(&scratch, size_t, draft->count);
    for (size_t period = 1; period <= (draft->load_count ? MAX_PERIOD : 1); period++) {
        if (draft->count % period)
            continue;
        draft->fold.period = period > 1 ? period : 0;
        for (size_t step = 0; step < period; step++) {
            int64_t own = draft->places[step * draft->load_count];
            draft->fold.order[step] = 0;
            for (size_t other = 0; other < period; other++)
                draft->fold.order[step] += draft->places[other * draft->load_count] < own + (other < step);
        }
        for (size_t step = 0; step < draft->count; step++)
            draft->ranks[step - step % period + draft->fold.order[step % period]] = step;
        if (fit_box(draft, period))
            return true;
    }
    return false;
}

static size_t roll_value(struct roller *roller, const struct value *value);

static size_t add_own_load(struct statement *statement, struct memory_access access)
{
    if (statement->access_count == MAX_ACCESSES)
        return NONE;
    access.stored = NONE;
    statement->accesses[statement->access_count] = access;
    return add_term(statement, (struct term){TERM_LOAD, .number = statement->access_count++});
}

/* For one of the loads, or with NONE for the parts, which lie in the order of the points. */
static size_t add_stepping_load(const struct roller *roller, const struct draft *draft, size_t load)
{
    struct memory_access access = {load == NONE ? roller->parts_memory : draft->loads[load]->memory,
                                   .place.base = load == NONE ? (int64_t)(roller->ordinal * draft->count)
                                                              : place_at(draft, 0, load)};
    size_t stride = 1;
    EACH_INDEX(index, draft->fold.indexes)
    {
        access.place.steps[index] =
            load == NONE ? (int64_t)stride : place_at(draft, stride, load) - access.place.base;
        stride *= roller->rolled->statement.extents[index];
    }
    return add_own_load(&roller->rolled->statement, access);
}

static size_t add_side(struct roller *roller, const struct draft *draft, size_t side)
{
    const struct value *last = step_at(draft, draft->count - 1)->sides[side];
    if (draft->kinds[side] == SIDE_SAME)
        return roll_value(roller, last);
    if (roller->rolled->parts.count)
        return NONE;
    for (size_t point = 0; point < draft->count; point++)
        *APPEND(&scratch, roller->rolled->parts) = step_at(draft, draft->ranks[point])->sides[side];
    return add_stepping_load(roller, draft, NONE);
}

static bool remember(struct roller *roller, const struct value *value, size_t term)
{
    table_set(&roller->terms, &scratch, use_of(value), term);
    return term != NONE;
}

static size_t add_fold(struct roller *roller, struct draft *draft)
{
    struct statement *statement = &roller->rolled->statement;
    const struct step *last = step_at(draft, draft->count - 1);
    size_t start = step_at(draft, 0)->before ? roll_value(roller, step_at(draft, 0)->before)
                                             : add_constant_term(statement, MINUS_ZERO);
    if (statement->fold_count == MAX_FOLDS || statement->index_count + draft->index_count > MAX_INDEXES)
        return NONE;
    for (size_t i = 0; i < draft->index_count; i++)
        draft->fold.indexes |= INDEX_FLAG(add_index(statement, draft->extents[i]));
    size_t number = statement->fold_count++;
    statement->folds[number] = draft->fold;
    struct roller inner = {roller->rolled, .is_in_step = true};
    bool fits =
        remember(&inner, last->before, add_term(statement, (struct term){TERM_CARRY, .number = number}));
    for (size_t side = 0; side < last->side_count; side++)
        if (draft->kinds[side] != SIDE_LOADS && table_get(&inner.terms, use_of(last->sides[side])) == NONE)
            fits &= remember(&inner, last->sides[side], add_side(roller, draft, side));
    for (size_t load = 0; load < draft->load_count; load++)
        fits &= remember(&inner, draft->loads[load], add_stepping_load(roller, draft, load));
    size_t step = fits ? roll_value(&inner, draft->chain->last) : NONE;
    return add_term(statement,
                    (struct term){TERM_FOLD, .operand_count = 2, {(uint32_t)start, (uint32_t)step}, number});
}

static size_t roll_result(struct roller *roller, const struct value *value)
{
    struct chain chain = {0};
    if (!roller->is_in_step)
        find_longest(value, value, DEEPEST_CARRY, &chain);
    struct draft draft = {&chain, .count = chain.steps.count};
    if (draft.count >= LEAST_STEPS && find_places(&draft) && find_indexes(&draft))
        return add_fold(roller, &draft);
    size_t operands[MOST_OPERANDS] = {0};
    for (size_t i = 0; i < value->operand_count; i++)
        if (draft.count > MAX_ACCESSES || (operands[i] = roll_value(roller, value->operands[i])) == NONE)
            return NONE;
    return add_arithmetic(&roller->rolled->statement, value->arithmetic, operands[0], operands[1],
                          operands[2]);
}

static size_t roll_value(struct roller *roller, const struct value *value)
{
    struct statement *statement = &roller->rolled->statement;
    size_t term = table_get(&roller->terms, use_of(value));
    if (term != NONE || roller->depth == MAX_TERMS)
        return term;
    roller->depth++;
    term = value->kind == VALUE_CONSTANT ? add_constant_term(statement, value->number)
           : value->kind == VALUE_ELEMENT
               ? add_own_load(statement,
                              (struct memory_access){value->memory, .place.base = (int64_t)value->number})
               : roll_result(roller, value);
    roller->depth--;
    remember(roller, value, term);
    return term;
}

bool roll(const struct value *expression, size_t parts_memory, size_t ordinal, struct rolled *rolled)
{
    arena_free(&scratch);
    memset(rolled, 0, sizeof *rolled);
    rolled->result = roll_value(&(struct roller){rolled, parts_memory, .ordinal = ordinal}, expression);
    return rolled->result != NONE;
}
