#include "compile/lift/fit.h"
#include "base/table.h"

#include <stdlib.h>

enum { MOST_SHAPES = 100, MOST_BORDER = 8, LARGEST_GUARD_STEP = 8, MOST_FALLBACKS = 4 };

/* The fullest elements are the interior. Each index has a range of it, and borders where guards fail. */
struct fitter {
    const struct source *source;
    struct guess *guess;
    struct statement *statement;
    size_t reference, parts_memory;
    int64_t bases[MAX_ACCESSES]; /* at the reference */
    size_t strides[MAX_INDEXES]; /* among the elements */
    struct span interior[MAX_INDEXES];
};

static struct rolled rolled;

/* NULL if a part cannot be found. */
static const struct value *expression_of(const struct source *source, size_t element)
{
    if (!source->whole)
        return probe_expression(source->memory, source->places[element]);
    const struct value *whole = expression_of(source->whole, element / source->parts_of_each);
    bool has_parts = whole && roll(whole, 0, 0, &rolled) && rolled.parts.count == source->parts_of_each;
    return has_parts ? rolled.parts.items[element % source->parts_of_each] : NULL;
}

size_t find_fullest(const struct source *source)
{
    struct table seen = {0};
    size_t fullest = NONE, most = 0;
    for (size_t i = 0; i < source->count; i++) {
        if (table_get(&seen, source->shapes[i]) != NONE)
            continue;
        table_set(&seen, &memory, source->shapes[i], 0);
        const struct value *expression = expression_of(source, i);
        if (!expression || seen.count > MOST_SHAPES)
            return NONE;
        if (fullest == NONE || expression->element_count > most)
            fullest = i, most = expression->element_count;
    }
    return fullest;
}

/* Leaves the element's statement in `rolled`. */
static bool roll_element(const struct fitter *fitter, size_t element)
{
    const struct value *expression = expression_of(fitter->source, element);
    return expression && roll(expression, fitter->parts_memory, element, &rolled) &&
           add_store(&rolled.statement, fitter->source->memory,
                     (struct form){.base = (int64_t)source_place(fitter->source, element)},
                     rolled.result) != NONE;
}

static bool is_interior(const struct fitter *fitter, size_t element)
{
    return fitter->source->shapes[element] == fitter->source->shapes[fitter->reference];
}

/* Empty unless the interior has the same range of this index wherever it has any. The reference starts it. */
static struct span find_interior(const struct fitter *fitter, size_t stride, size_t extent)
{
    size_t first = fitter->reference / stride % extent;
    struct span interior = {first, first};
    while (interior.end < extent && is_interior(fitter, fitter->reference + span_size(interior) * stride))
        interior.end++;
    for (size_t element = 0; element < fitter->source->count; element++) {
        size_t digit = element / stride % extent;
        bool is_inside =
            digit - first < span_size(interior) && is_interior(fitter, element + (first - digit) * stride);
        if (is_inside != is_interior(fitter, element))
            return (struct span){0};
    }
    return interior;
}

/* From the next element along the index, if those at the end and in the middle agree. */
static bool find_steps(const struct fitter *fitter, size_t stride, size_t length, int64_t *steps)
{
    const size_t distances[] = {1, length - 1, length / 2};
    for (size_t i = 0; i < COUNT_OF(distances); i++) {
        if (!roll_element(fitter, fitter->reference + distances[i] * stride) ||
            rolled.statement.access_count != fitter->statement->access_count)
            return false;
        for (size_t j = 0; j < fitter->statement->access_count; j++) {
            int64_t shift = rolled.statement.accesses[j].place.base - fitter->bases[j];
            steps[j] = i ? steps[j] : shift;
            if (shift != steps[j] * (int64_t)distances[i])
                return false;
        }
    }
    return true;
}

/* The longest that there is with that stride, or NONE. */
static size_t add_output_index(struct fitter *fitter, size_t stride)
{
    size_t left = fitter->source->count / stride;
    int64_t steps[MAX_ACCESSES] = {0};
    for (size_t extent = left; extent > 1; extent--) {
        struct span interior = left % extent ? (struct span){0} : find_interior(fitter, stride, extent);
        if (span_size(interior) < 2 || !find_steps(fitter, stride, span_size(interior), steps))
            continue;
        size_t index = add_index(fitter->statement, extent);
        for (size_t i = 0; index != NONE && i < fitter->statement->access_count; i++) {
            fitter->statement->accesses[i].place.steps[index] = steps[i];
            fitter->statement->accesses[i].place.base -= steps[i] * (int64_t)interior.start;
            fitter->strides[index] = stride;
            fitter->interior[index] = interior;
        }
        return index;
    }
    return NONE;
}

/* The elements outside the interior, on the reference's line along one index. */
struct border {
    size_t index, count, points[2 * MOST_BORDER];
    uint32_t names[2 * MOST_BORDER];
    uint32_t fallbacks[MOST_FALLBACKS]; /* constants that stand where elements would */
    size_t fallback_count;
};

static void note_fallbacks(const struct value *value, struct table *seen, struct border *border)
{
    for (; value && table_get(seen, (uintptr_t)value) == NONE;) {
        table_set(seen, &memory, (uintptr_t)value, 0);
        bool is_new = value->kind == VALUE_CONSTANT && border->fallback_count < MOST_FALLBACKS;
        for (size_t i = 0; is_new && i < border->fallback_count; i++)
            is_new = border->fallbacks[i] != value->name;
        if (is_new)
            border->fallbacks[border->fallback_count++] = value->name;
        /* A chain is too deep to recurse along. */
        const struct value *deepest = NULL;
        for (size_t i = 0; i < value->operand_count; i++)
            deepest = !deepest || value->operands[i]->depth > deepest->depth ? value->operands[i] : deepest;
        for (size_t i = 0; i < value->operand_count; i++)
            if (value->operands[i] != deepest)
                note_fallbacks(value->operands[i], seen, border);
        value = deepest;
    }
}

static bool find_border(const struct fitter *fitter, struct border *border)
{
    struct span interior = fitter->interior[border->index];
    size_t extent = fitter->statement->extents[border->index];
    border->fallback_count = 1; /* zero */
    for (size_t digit = 0; digit < extent; digit++) {
        if (digit - interior.start < span_size(interior))
            continue;
        size_t element = fitter->reference + (digit - interior.start) * fitter->strides[border->index];
        const struct value *expression = expression_of(fitter->source, element);
        if (!expression || border->count == COUNT_OF(border->points))
            return false;
        if (!border->count)
            note_fallbacks(expression, &(struct table){0}, border);
        border->points[border->count] = element;
        border->names[border->count++] = expression->name;
    }
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : llabs(a);
}

/* An index of the outputs and one of a fold move a load along the same dimension, which has two ends. */
struct window {
    int64_t step, inner_step; /* in that dimension's units; the first is 0 if there is no window */
    size_t inner_extent;
};

static struct window window_of(const struct statement *statement, const struct memory_access *load,
                               size_t index, size_t inner)
{
    int64_t own = load->place.steps[index], other = load->place.steps[inner];
    int64_t unit = common_divisor(own, other) * (own < 0 ? -1 : 1);
    bool is_free =
        !((output_indexes(statement) | guarded_indexes(statement, UINT32_MAX)) & INDEX_FLAG(inner));
    return own && other && is_free ? (struct window){own / unit, other / unit, statement->extents[inner]}
                                   : (struct window){0};
}

/* Outside the bound, all like windows either leave out their steps, or load that constant. */
static bool guard_windows(struct statement *statement, size_t index, struct window window, struct bound bound,
                          const uint32_t *fallback)
{
    index_set alike[MAX_ACCESSES] = {0};
    for (size_t i = 0; i < statement->access_count; i++)
        for (size_t inner = 0; !alike[i] && inner < statement->index_count; inner++) {
            struct window own = window_of(statement, &statement->accesses[i], index, inner);
            alike[i] = memcmp(&own, &window, sizeof own) == 0 ? INDEX_FLAG(inner) : 0;
        }
    for (size_t i = 0; i < statement->access_count; i++)
        EACH_INDEX(inner, alike[i])
        {
            struct memory_access *load = &statement->accesses[i];
            struct bound own = bound;
            own.value.steps[index] = window.step;
            own.value.steps[inner] = window.inner_step;
            uint32_t guard = add_bound(statement, own);
            if (!guard)
                return false;
            load->guards |= fallback ? guard : 0;
            load->fallback = fallback ? *fallback : load->fallback;
            for (struct fold *fold = statement->folds; fold < statement->folds + statement->fold_count;
                 fold++)
                fold->guards |= !fallback && fold->indexes & INDEX_FLAG(inner) ? guard : 0;
        }
    return true;
}

static bool try_window(const struct fitter *fitter, const struct border *border, struct window window)
{
    static struct statement trial;
    struct span interior = fitter->interior[border->index];
    int64_t step = window.step, reach = window.inner_step * (int64_t)(window.inner_extent - 1);
    int64_t least = step * (int64_t)interior.start + (reach < 0 ? reach : 0),
            most = step * (int64_t)(interior.end - 1) + (reach > 0 ? reach : 0);
    for (int64_t slack = 0; step <= LARGEST_GUARD_STEP && slack < step * step; slack++)
        for (size_t kind = 0; kind <= border->fallback_count; kind++) {
            struct bound bound = {.value.base = slack % step - least,
                                  .limit = most - least + 1 + slack % step + slack / step};
            uint32_t names[COUNT_OF(border->names)];
            trial = *fitter->statement;
            if (!guard_windows(&trial, border->index, window, bound,
                               kind ? &border->fallbacks[kind - 1] : NULL))
                return false;
            name_points(&trial, fitter->guess->memories.items, border->points, border->count, names);
            if (memcmp(names, border->names, border->count * sizeof *names) == 0) {
                *fitter->statement = trial;
                return true;
            }
        }
    return false;
}

static bool add_guard(const struct fitter *fitter, size_t index)
{
    const struct statement *statement = fitter->statement;
    struct border border = {.index = index};
    if (span_size(fitter->interior[index]) == statement->extents[index])
        return true;
    if (!find_border(fitter, &border))
        return false;
    EACH_ACCESS(load, statement)
    for (size_t inner = 0; inner < statement->index_count; inner++)
        if (try_window(fitter, &border, window_of(statement, load, index, inner)))
            return true;
    return false;
}

/* The reference's statement is in `rolled`. */
static bool guess_parts(const struct fitter *fitter)
{
    const struct source *whole = fitter->source;
    size_t each = rolled.parts.count, count = whole->count * each;
    uint32_t *shapes = NEW(&memory, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        if (!is_interior(fitter, i / each))
            return false;
        shapes[i] = (uint32_t)rolled.parts.items[i % each]->shape;
    }
    *APPEND(&memory, fitter->guess->memories) = (struct names){NEW(&memory, uint32_t, count), count};
    return guess_statement(&(struct source){fitter->parts_memory, count, NULL, whole, each, shapes},
                           fitter->guess);
}

bool guess_statement(const struct source *source, struct guess *guess)
{
    struct fitter fitter = {source, guess, NEW(&memory, struct statement, 1), find_fullest(source),
                            .parts_memory = guess->memories.count};
    if (fitter.reference == NONE || !roll_element(&fitter, fitter.reference))
        return false;
    *fitter.statement = rolled.statement;
    for (size_t i = 0; i < rolled.statement.access_count; i++)
        fitter.bases[i] = rolled.statement.accesses[i].place.base;
    if (rolled.parts.count && !guess_parts(&fitter))
        return false;
    for (size_t stride = 1, index; stride < source->count; stride *= fitter.statement->extents[index])
        if ((index = add_output_index(&fitter, stride)) == NONE)
            return false;
    tidy_statement(fitter.statement);
    EACH_INDEX(index, output_indexes(fitter.statement))
    if (!add_guard(&fitter, index))
        return false;
    *APPEND(&memory, guess->statements) = *fitter.statement;
    return true;
}
