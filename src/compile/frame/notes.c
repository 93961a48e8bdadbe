/* Words for what a statement computes. Nothing but a profile depends on them. */
#include "compile/frame/passes.h"

/* Whether neighbouring outputs load some of the same elements, at different steps. */
static bool slides(const struct statement *statement, const struct memory_access *load)
{
    struct interval range = form_range(statement, load, &load->place);
    return count_points(statement, form_indexes(&load->place)) > (size_t)(range.most - range.least + 1);
}

static const char *name_contraction(struct frame *frame, const struct statement *statement,
                                    const struct contraction *found)
{
    index_set outputs = output_indexes(statement), a = form_indexes(&found->factors[0]->place) & outputs,
              b = form_indexes(&found->factors[1]->place) & outputs;
    size_t sides[] = {count_points(statement, a & ~b), count_points(statement, b & ~a)},
           groups = count_points(statement, a & b);
    bool has_weights = known_elements(frame, statement, found->factors[0]) ||
                       known_elements(frame, statement, found->factors[1]);
    bool is_narrow = sides[0] == 1 || sides[1] == 1;
    const char *name =
        statement->bound_count || slides(statement, found->factors[0]) || slides(statement, found->factors[1])
            ? (groups == 1 ? "convolution"
               : is_narrow ? "depthwise convolution"
                           : "grouped convolution")
        : is_narrow                  ? "dot products"
        : groups > 1 && !has_weights ? "attention product"
                                     : "matrix product";
    return arena_format(&memory, "%s %s%zux%zux%zu", name,
                        groups > 1 ? arena_format(&memory, "%zu of ", groups) : "",
                        max_size(sides[0], sides[1]), min_size(sides[0], sides[1]),
                        count_points(statement, found->fold->indexes));
}

static const char *name_statement(struct frame *frame, struct statement *statement)
{
    struct contraction contraction;
    if (as_contraction(statement, &contraction))
        return name_contraction(frame, statement, &contraction);
    bool has_window = statement->bound_count;
    EACH_ACCESS(one, statement)
    for (const struct memory_access *other = statement->accesses; other < one; other++)
        has_window |= !is_store(one) && !is_store(other) && one->memory == other->memory &&
                      one->place.base != other->place.base;
    if (has_window || statement->fold_count)
        return has_window ? "pooling or stencil" : "reduction";
    enum term_kind kind = statement->terms[first_store(statement)->stored].kind;
    return kind == TERM_CONSTANT ? "fill" : kind == TERM_LOAD ? "copy" : "element-wise";
}

void describe_statement(struct frame *frame, struct statement *statement, struct outcome *outcome)
{
    const char *name = name_statement(frame, statement);
    if (!outcome->note || !strstr(outcome->note, name))
        outcome->note = outcome->note ? arena_format(&memory, "%s, %s", outcome->note, name) : name;
    index_set dependencies[MAX_TERMS];
    find_dependencies(statement, dependencies);
    for (size_t i = 0; i < statement->term_count; i++) {
        const struct term *term = &statement->terms[i];
        if (term->kind != TERM_ARITHMETIC || term->arithmetic.type < REAL)
            continue;
        const struct term *addend = &statement->terms[term->operands[2]];
        bool is_fused = is_arithmetic(term, multiply_add()) &&
                        (addend->kind != TERM_CONSTANT || addend->number != MINUS_ZERO);
        outcome->operations += (1 + is_fused) * (double)count_points(statement, dependencies[i]);
    }
}
