/* Words for what a statement computes. Nothing but a profile depends on them. */
#include "compile/frame/passes.h"

/* Whether neighbouring outputs load some of the same elements, at different steps or by different loads. */
static bool has_window(const struct statement *statement)
{
    bool has = statement->bound_count;
    EACH_ACCESS(load, statement)
    {
        struct interval range = form_range(statement, load, &load->place);
        has |= count_points(statement, form_indexes(&load->place)) > (size_t)(range.most - range.least + 1);
        for (const struct memory_access *other = statement->accesses; !statement->fold_count && other < load;
             other++)
            has |= !is_store(load) && load->memory == other->memory && load->place.base != other->place.base;
    }
    return has;
}

static const char *name_product(struct frame *frame, const struct statement *statement, index_set summed,
                                index_set a, index_set b)
{
    size_t sides[] = {count_points(statement, a & ~b), count_points(statement, b & ~a)},
           groups = count_points(statement, a & b & ~summed);
    bool has_weights = false, is_narrow = sides[0] == 1 || sides[1] == 1;
    EACH_ACCESS(load, statement)
    has_weights |= form_indexes(&load->place) & summed && known_elements(frame, statement, load);
    const char *name = has_window(statement)        ? (groups == 1 ? "convolution"
                                                       : is_narrow ? "depthwise convolution"
                                                                   : "grouped convolution")
                       : is_narrow                  ? "dot products"
                       : groups > 1 && !has_weights ? "attention product"
                                                    : "matrix product";
    return arena_format(
        &memory, "%s %s%zux%zux%zu", name, groups > 1 ? arena_format(&memory, "%zu of ", groups) : "",
        max_size(sides[0], sides[1]), min_size(sides[0], sides[1]), count_points(statement, summed));
}

static const char *name_fold(struct frame *frame, const struct statement *statement, const struct term *fold,
                             const index_set *dependencies)
{
    index_set summed = statement->folds[fold->number].indexes;
    const struct term *step = &statement->terms[fold->operands[1]], *product = step;
    if (is_arithmetic(step, real_arithmetic(LLVMFAdd)))
        product = &statement->terms[step->operands[statement->terms[*step->operands].kind == TERM_CARRY]];
    index_set a = dependencies[product->operands[0]], b = dependencies[product->operands[1]];
    if (is_arithmetic(product, multiply_add()) && a & b & summed &&
        product->operands[0] != product->operands[1])
        return name_product(frame, statement, summed, a | summed, b | summed);
    return has_window(statement) ? "pooling" : "reduction";
}

static const char *name_map(const struct statement *statement)
{
    enum term_kind kind = statement->terms[first_store(statement)->stored].kind;
    return kind == TERM_CONSTANT   ? "fill"
           : kind == TERM_LOAD     ? "copy"
           : has_window(statement) ? "stencil"
                                   : "element-wise";
}

static void add_note(struct outcome *outcome, const char *name)
{
    if (!outcome->note || !strstr(outcome->note, name))
        outcome->note = outcome->note ? arena_format(&memory, "%s, %s", outcome->note, name) : name;
}

void describe_statement(struct frame *frame, const struct statement *statement, struct outcome *outcome)
{
    if (!statement->fold_count)
        add_note(outcome, name_map(statement));
    index_set dependencies[MAX_TERMS];
    find_dependencies(statement, dependencies);
    for (size_t i = 0; i < statement->term_count; i++) {
        const struct term *term = &statement->terms[i];
        if (term->kind == TERM_FOLD)
            add_note(outcome, name_fold(frame, statement, term, dependencies));
        if (term->kind != TERM_ARITHMETIC || term->arithmetic.type < REAL)
            continue;
        const struct term *addend = &statement->terms[term->operands[2]];
        bool is_fused = is_arithmetic(term, multiply_add()) &&
                        (addend->kind != TERM_CONSTANT || addend->number != MINUS_ZERO);
        outcome->operations += (1 + is_fused) * (double)count_points(statement, dependencies[i]);
    }
}
