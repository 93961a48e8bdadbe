#include "compile/statement/statement.h"

size_t add_index(struct statement *statement, size_t extent)
{
    if (statement->index_count == MAX_INDEXES)
        return NONE;
    statement->extents[statement->index_count] = extent;
    return statement->index_count++;
}

static bool terms_equal(const struct term *a, const struct term *b)
{
    return a->kind == b->kind && a->number == b->number &&
           memcmp(&a->arithmetic, &b->arithmetic, sizeof a->arithmetic) == 0 &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

size_t add_term(struct statement *statement, struct term term)
{
    for (size_t i = 0; i < term.operand_count; i++)
        if (term.operands[i] >= statement->term_count)
            return NONE;
    for (size_t i = 0; i < statement->term_count; i++)
        if (terms_equal(&statement->terms[i], &term))
            return i;
    if (statement->term_count == MAX_TERMS)
        return NONE;
    statement->terms[statement->term_count] = term;
    return statement->term_count++;
}

size_t add_constant_term(struct statement *statement, uint64_t bits)
{
    return add_term(statement, (struct term){TERM_CONSTANT, .number = bits});
}

size_t add_arithmetic(struct statement *statement, struct arithmetic arithmetic, size_t a, size_t b, size_t c)
{
    const size_t operands[] = {a, b, c};
    struct term term = {TERM_ARITHMETIC, .arithmetic = arithmetic};
    for (; term.operand_count < MOST_OPERANDS && arithmetic.operand_types[term.operand_count];
         term.operand_count++)
        term.operands[term.operand_count] = (uint32_t)operands[term.operand_count];
    return add_term(statement, term);
}

size_t add_access(struct statement *statement, struct memory_access access)
{
    EACH_ACCESS(known, statement)
    if (memcmp(known, &access, sizeof access) == 0)
        return (size_t)(known - statement->accesses);
    if (statement->access_count == MAX_ACCESSES)
        return NONE;
    statement->accesses[statement->access_count] = access;
    return statement->access_count++;
}

size_t add_load(struct statement *statement, struct memory_access access)
{
    access.stored = NONE;
    size_t number = add_access(statement, access);
    return number == NONE ? NONE : add_term(statement, (struct term){TERM_LOAD, .number = number});
}

size_t add_store(struct statement *statement, size_t memory, struct form place, size_t term)
{
    return term == NONE ? NONE : add_access(statement, (struct memory_access){memory, place, .stored = term});
}

uint32_t add_bound(struct statement *statement, struct bound bound)
{
    size_t i = 0;
    while (i < statement->bound_count && memcmp(&statement->bounds[i], &bound, sizeof bound) != 0)
        i++;
    if (i == MAX_GUARDS)
        return 0;
    statement->bounds[i] = bound;
    statement->bound_count = max_size(statement->bound_count, i + 1);
    return 1U << i;
}

struct arithmetic multiply_add(void)
{
    static const char name[] = "llvm.fma";
    static unsigned id;
    id = id ? id : LLVMLookupIntrinsicID(name, sizeof name - 1);
    return (struct arithmetic){LLVMCall, (uint16_t)id, FLOAT, {FLOAT, FLOAT, FLOAT}};
}

struct arithmetic real_arithmetic(LLVMOpcode opcode)
{
    return (struct arithmetic){(uint16_t)opcode, 0, FLOAT, {FLOAT, FLOAT}};
}

const struct memory_access *first_store(const struct statement *statement)
{
    const struct memory_access *access = statement->accesses;
    while (!is_store(access))
        access++;
    return access;
}

const struct term *last_fold(const struct statement *statement)
{
    for (size_t i = statement->term_count; i-- > 0;)
        if (statement->terms[i].kind == TERM_FOLD)
            return &statement->terms[i];
    return NULL;
}

index_set access_indexes(const struct statement *statement, const struct memory_access *access)
{
    return form_indexes(&access->place) | guarded_indexes(statement, access->guards);
}

void find_dependencies(const struct statement *statement, index_set sets[MAX_TERMS])
{
    index_set carried[MAX_FOLDS] = {0};
    for (size_t round = 0; round < 2; round++)
        for (size_t i = 0; i < statement->term_count; i++) {
            const struct term *term = &statement->terms[i];
            sets[i] = term->kind == TERM_LOAD ? access_indexes(statement, &statement->accesses[term->number])
                      : term->kind == TERM_CARRY
                          ? carried[term->number] | statement->folds[term->number].indexes
                          : 0;
            for (size_t j = 0; j < term->operand_count; j++)
                sets[i] |= sets[term->operands[j]];
            if (term->kind != TERM_FOLD)
                continue;
            const struct fold *fold = &statement->folds[term->number];
            carried[term->number] = sets[i] =
                (sets[i] | guarded_indexes(statement, fold->guards)) & ~fold->indexes;
        }
}

/* A copy of a statement's parts, with new numbers. */
struct copy {
    const struct statement *from;
    struct statement *to;
    size_t indexes[MAX_INDEXES], bounds[MAX_GUARDS], folds[MAX_FOLDS], terms[MAX_TERMS]; /* from 1 */
};

static struct form copy_form(const struct copy *copy, const struct form *form)
{
    struct form made = {.base = form->base};
    for (size_t i = 0; i < copy->from->index_count; i++)
        if (copy->indexes[i])
            made.steps[copy->indexes[i] - 1] = form->steps[i];
    return made;
}

static uint32_t copy_guards(struct copy *copy, uint32_t guards)
{
    uint32_t made = 0;
    for (size_t i = 0; i < MAX_GUARDS; i++) {
        if (!(guards >> i & 1))
            continue;
        if (!copy->bounds[i]) {
            copy->to->bounds[copy->to->bound_count++] =
                (struct bound){copy_form(copy, &copy->from->bounds[i].value), copy->from->bounds[i].limit};
            copy->bounds[i] = copy->to->bound_count;
        }
        made |= 1U << (copy->bounds[i] - 1);
    }
    return made;
}

static struct memory_access copy_access(struct copy *copy, struct memory_access access)
{
    access.place = copy_form(copy, &access.place);
    access.guards = copy_guards(copy, access.guards);
    return access;
}

static size_t copy_fold(struct copy *copy, size_t number)
{
    if (!copy->folds[number]) {
        struct fold fold = copy->from->folds[number];
        fold.guards = copy_guards(copy, fold.guards);
        fold.indexes = 0;
        EACH_INDEX(index, copy->from->folds[number].indexes)
        fold.indexes |= copy->indexes[index] ? INDEX_FLAG(copy->indexes[index] - 1) : 0;
        copy->to->folds[copy->to->fold_count++] = fold;
        copy->folds[number] = copy->to->fold_count;
    }
    return copy->folds[number] - 1;
}

static size_t copy_term(struct copy *copy, size_t number)
{
    if (copy->terms[number])
        return copy->terms[number] - 1;
    struct term term = copy->from->terms[number];
    for (size_t i = 0; i < term.operand_count; i++)
        term.operands[i] = (uint32_t)copy_term(copy, term.operands[i]);
    if (term.kind == TERM_CARRY || term.kind == TERM_FOLD)
        term.number = copy_fold(copy, term.number);
    size_t made = term.kind == TERM_LOAD
                      ? add_load(copy->to, copy_access(copy, copy->from->accesses[term.number]))
                      : add_term(copy->to, term);
    copy->terms[number] = made + 1;
    return made;
}

static index_set find_needed_folds(const struct statement *statement)
{
    bool is_needed[MAX_TERMS] = {0};
    index_set indexes = 0;
    EACH_ACCESS(access, statement)
    if (is_store(access))
        is_needed[access->stored] = true;
    for (size_t i = statement->term_count; i-- > 0;) {
        const struct term *term = &statement->terms[i];
        for (size_t j = 0; j < term->operand_count; j++)
            is_needed[term->operands[j]] |= is_needed[i];
        indexes |= is_needed[i] && term->kind == TERM_FOLD ? statement->folds[term->number].indexes : 0;
    }
    return indexes;
}

void tidy_statement(struct statement *statement)
{
    static struct statement old;
    old = *statement;
    memset(statement, 0, sizeof *statement);
    struct copy copy = {&old, .to = statement};
    index_set kept = output_indexes(&old) | find_needed_folds(&old);
    EACH_INDEX(index, kept)
    copy.indexes[index] = old.extents[index] > 1 ? add_index(statement, old.extents[index]) + 1 : 0;
    EACH_ACCESS(access, &old)
    if (is_store(access)) {
        struct memory_access store = copy_access(&copy, *access);
        store.stored = copy_term(&copy, store.stored);
        add_access(statement, store);
    }
}
