/* Changes to single statements that keep every bit of their results. */
#include "compile/frame/passes.h"

/* In operations for each value, below which a task of its own costs more than it saves. */
enum { LEAST_SAVING = 32 };

/* A task before this one computes the term at all the points that it depends on, and this one loads it. */
static bool hoist(struct frame *frame, size_t task, size_t term, index_set indexes)
{
    struct statement *user = frame->tasks.items[task].statement;
    struct memory_access load = {frame->tensors.count, .stored = NONE};
    size_t size = 1;
    EACH_INDEX(index, indexes)
    {
        load.place.steps[index] = (int64_t)size;
        size *= user->extents[index];
    }
    size_t access = add_access(user, load);
    if (access == NONE)
        return false;
    add_tensor(frame, size);
    struct statement *own = insert_task(frame, task, frame->tasks.items[task].command, user)->statement;
    EACH_INDEX(index, output_indexes(own) & ~indexes)
    own->extents[index] = 1;
    for (size_t i = 0; i < own->fold_count; i++)
        if (own->folds[i].indexes & indexes) {
            EACH_INDEX(index, own->folds[i].indexes & ~indexes)
            own->extents[index] = 1;
            own->folds[i].indexes = 0;
        }
    EACH_ACCESS(other, own)
    other->stored = NONE;
    own->accesses[access].stored = term;
    user->terms[term] = (struct term){TERM_LOAD, .number = access};
    tidy_statement(own);
    tidy_statement(user);
    return true;
}

/* The folds but the longest, unless another starts from that. */
static size_t find_spare_fold(const struct statement *statement)
{
    size_t first = 0;
    while (statement->terms[first].kind != TERM_FOLD)
        first++;
    const struct term *last = last_fold(statement);
    bool is_longer = count_points(statement, statement->folds[statement->terms[first].number].indexes) >
                     count_points(statement, statement->folds[last->number].indexes);
    bool needs_first[MAX_TERMS] = {0};
    for (size_t i = 0; i < statement->term_count; i++)
        for (size_t j = 0; j < statement->terms[i].operand_count; j++)
            needs_first[i] |=
                statement->terms[i].operands[j] == first || needs_first[statement->terms[i].operands[j]];
    return is_longer && !needs_first[last - statement->terms] ? (size_t)(last - statement->terms) : first;
}

/* The last term in the fold's step that is the same for many outputs; or NONE. */
static size_t find_repeated_work(const struct statement *statement, const index_set *dependencies)
{
    size_t work[MAX_TERMS], found = NONE;
    bool needs_carry[MAX_TERMS];
    index_set outputs = output_indexes(statement);
    for (size_t i = 0; !statement->bound_count && i < statement->term_count; i++) {
        const struct term *term = &statement->terms[i];
        work[i] = term->kind == TERM_ARITHMETIC;
        needs_carry[i] = term->kind == TERM_CARRY;
        for (size_t j = 0; j < term->operand_count; j++) {
            work[i] = add_sizes(work[i], work[term->operands[j]]);
            needs_carry[i] |= needs_carry[term->operands[j]];
        }
        if (dependencies[i] & ~outputs && !needs_carry[i] && term->arithmetic.type == FLOAT &&
            multiply_sizes(work[i], count_points(statement, outputs & ~dependencies[i]) - 1) >= LEAST_SAVING)
            found = i;
    }
    return found;
}

void hoist_terms(struct frame *frame)
{
    index_set dependencies[MAX_TERMS];
    for (size_t task = 0; task < frame->tasks.count;) {
        const struct statement *statement = frame->tasks.items[task].statement;
        size_t term = NONE;
        if (statement && statement->fold_count) {
            find_dependencies(statement, dependencies);
            term = statement->fold_count > 1 ? find_spare_fold(statement)
                                             : find_repeated_work(statement, dependencies);
        }
        task += term == NONE || !hoist(frame, task, term, dependencies[term]);
    }
}

static bool has_only(struct frame *frame, const struct statement *statement, const struct memory_access *load,
                     bool (*is_fine)(uint32_t bits))
{
    const uint32_t *elements = known_elements(frame, statement, load);
    struct interval range = form_range(statement, load, &load->place);
    bool has = elements && is_fine(load->fallback);
    for (int64_t i = range.least; has && i <= range.most; i++)
        has = is_fine(elements[i]);
    return has;
}

static bool is_finite(uint32_t bits)
{
    return (bits >> 23 & 0xff) != 0xff;
}

static bool is_no_minus_zero(uint32_t bits)
{
    return bits != MINUS_ZERO;
}

/* Adding anything but -0 to a zero gives the same, whichever its sign. */
static bool loses_sign_of_zero(struct frame *frame, const struct statement *statement, size_t sum)
{
    bool does = first_store(statement)->stored != sum;
    for (const struct term *term = statement->terms; term < statement->terms + statement->term_count; term++)
        for (size_t i = 0; i < term->operand_count; i++) {
            if (term->operands[i] != sum)
                continue;
            const struct term *other = &statement->terms[term->operands[i == 0]];
            does = does && is_arithmetic(term, real_arithmetic(LLVMFAdd)) && other->kind == TERM_LOAD &&
                   has_only(frame, statement, &statement->accesses[other->number], is_no_minus_zero);
        }
    return does;
}

/* Zero times a finite weight changes no sum, but for the sign of one that is zero. */
void skip_padding(struct frame *frame)
{
    EACH (task, frame->tasks) {
        struct statement *statement = task->statement;
        struct contraction found;
        if (!statement || !as_contraction(statement, &found))
            continue;
        bool is_first = found.factors[0]->guards;
        struct memory_access *padded = found.factors[!is_first], *weights = found.factors[is_first];
        if (!padded->guards || padded->fallback || !has_only(frame, statement, weights, is_finite) ||
            (!frame->may_round_otherwise &&
             !loses_sign_of_zero(frame, statement, (size_t)(found.term - statement->terms))))
            continue;
        found.fold->guards |= padded->guards;
        padded->guards = 0;
    }
}
