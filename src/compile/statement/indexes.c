#include "compile/statement/statement.h"

#include <stdlib.h>

index_set form_indexes(const struct form *form)
{
    index_set set = 0;
    for (size_t i = 0; i < MAX_INDEXES; i++)
        set |= form->steps[i] ? INDEX_FLAG(i) : 0;
    return set;
}

index_set output_indexes(const struct statement *statement)
{
    index_set set = INDEX_FLAG(statement->index_count) - 1;
    for (size_t i = 0; i < statement->fold_count; i++)
        set &= ~statement->folds[i].indexes;
    return set;
}

index_set guarded_indexes(const struct statement *statement, uint32_t guards)
{
    index_set set = 0;
    for (size_t i = 0; i < statement->bound_count; i++)
        set |= guards >> i & 1 ? form_indexes(&statement->bounds[i].value) : 0;
    return set;
}

size_t count_points(const struct statement *statement, index_set indexes)
{
    size_t count = 1;
    EACH_INDEX(index, indexes)
    count = multiply_sizes(count, statement->extents[index]);
    return count;
}

void find_point(const struct statement *statement, index_set indexes, size_t number,
                int64_t point[MAX_INDEXES])
{
    EACH_INDEX(index, indexes)
    {
        point[index] = (int64_t)(number % statement->extents[index]);
        number /= statement->extents[index];
    }
}

int64_t form_at(const struct form *form, const int64_t point[MAX_INDEXES])
{
    int64_t value = form->base;
    for (size_t i = 0; i < MAX_INDEXES; i++)
        value += form->steps[i] * point[i];
    return value;
}

bool guards_hold(const struct statement *statement, uint32_t guards, const int64_t point[MAX_INDEXES])
{
    for (size_t i = 0; guards >> i && i < statement->bound_count; i++)
        if (guards >> i & 1 &&
            (uint64_t)form_at(&statement->bounds[i].value, point) >= (uint64_t)statement->bounds[i].limit)
            return false;
    return true;
}

int64_t window_step(const struct bound *bound, const struct form *form)
{
    int64_t step = 0;
    EACH_INDEX(index, form_indexes(&bound->value))
    {
        step = step ? step : form->steps[index] / bound->value.steps[index];
        if (!step || form->steps[index] != step * bound->value.steps[index])
            return 0;
    }
    return step;
}

/* Of the part of the form in those indexes, at the points where the guards hold. */
static struct interval range_within(const struct statement *statement, const struct form *form,
                                    index_set indexes, uint32_t guards)
{
    struct interval range = {INT64_MAX, INT64_MIN};
    int64_t point[MAX_INDEXES] = {0};
    for (size_t i = 0, count = count_points(statement, indexes); i < count; i++) {
        find_point(statement, indexes, i, point);
        int64_t value = form_at(form, point) - form->base;
        if (guards_hold(statement, guards, point))
            range = (struct interval){value < range.least ? value : range.least,
                                      value > range.most ? value : range.most};
    }
    return range.least <= range.most ? range : (struct interval){0};
}

struct interval form_range(const struct statement *statement, const struct memory_access *access,
                           const struct form *form)
{
    uint32_t guards = access->guards;
    for (size_t i = 0; i < statement->fold_count; i++)
        guards |= statement->folds[i].indexes & form_indexes(&access->place) ? statement->folds[i].guards : 0;
    struct interval range = {form->base, form->base};
    index_set left = form_indexes(form);
    for (size_t i = 0; i < statement->bound_count; i++) {
        index_set tied = guarded_indexes(statement, guards & 1U << i);
        if (!tied || tied & ~left)
            continue;
        struct interval part = range_within(statement, form, tied, 1U << i);
        range = (struct interval){range.least + part.least, range.most + part.most};
        left &= ~tied;
    }
    EACH_INDEX(index, left)
    *(form->steps[index] < 0 ? &range.least : &range.most) +=
        form->steps[index] * (int64_t)(statement->extents[index] - 1);
    return range;
}

struct reach find_reach(const struct statement *statement, const struct memory_access *access,
                        index_set without)
{
    struct reach reach = {.base = access->place.base};
    index_set left = form_indexes(&access->place) & ~without;
    size_t sorted[MAX_INDEXES];
    for (size_t i = 0, count = sort_indexes(&access->place, left, sorted); i < count; i++) {
        if (!(left & INDEX_FLAG(sorted[i])))
            continue;
        struct form digit = {0};
        int64_t step = access->place.steps[sorted[i]];
        digit.steps[sorted[i]] = 1;
        for (const struct bound *bound = statement->bounds;
             bound < statement->bounds + statement->bound_count; bound++) {
            index_set tied = form_indexes(&bound->value);
            if (tied & INDEX_FLAG(sorted[i]) && tied & (tied - 1) && !(tied & ~left))
                digit = bound->value, step = window_step(bound, &access->place);
        }
        struct interval range = form_range(statement, access, &digit);
        digit.base -= range.least;
        reach.base -= step * digit.base;
        reach.dimensions[reach.count].extent = (size_t)(range.most - range.least + 1);
        reach.dimensions[reach.count].step = step;
        reach.dimensions[reach.count++].digit = digit;
        left &= ~form_indexes(&digit);
    }
    return reach;
}

static void make_room(struct form *form, size_t index, size_t base)
{
    memmove(&form->steps[index + 1], &form->steps[index], (MAX_INDEXES - index - 1) * sizeof *form->steps);
    form->steps[index + 1] *= (int64_t)base;
}

bool split_index(struct statement *statement, size_t index, size_t base)
{
    size_t *extents = statement->extents;
    if (base < 2 || base >= extents[index] || extents[index] % base ||
        guarded_indexes(statement, UINT32_MAX) & INDEX_FLAG(index) || add_index(statement, 1) == NONE)
        return false;
    memmove(&extents[index + 1], &extents[index], (MAX_INDEXES - index - 1) * sizeof *extents);
    extents[index] = base;
    extents[index + 1] /= base;
    EACH_ACCESS(access, statement)
    make_room(&access->place, index, base);
    for (size_t i = 0; i < statement->bound_count; i++)
        make_room(&statement->bounds[i].value, index, base);
    for (struct fold *fold = statement->folds; fold < statement->folds + statement->fold_count; fold++)
        fold->indexes = (fold->indexes & (INDEX_FLAG(index + 1) - 1)) | fold->indexes >> index << (index + 1);
    return true;
}

bool continues(const struct statement *statement, const struct form *form, size_t low, size_t high)
{
    return form->steps[high] == form->steps[low] * (int64_t)statement->extents[low];
}

/* A fold's steps keep their order. */
static bool may_join_in(const struct statement *statement, const struct fold *fold, size_t low, size_t high)
{
    index_set own = fold->indexes & (INDEX_FLAG(low) | INDEX_FLAG(high));
    size_t up_to_low = count_points(statement, fold->indexes & (INDEX_FLAG(low + 1) - 1));
    return !own || (own & (own - 1) && low < high && up_to_low != fold->period &&
                    up_to_low == count_points(statement, fold->indexes & (INDEX_FLAG(high) - 1)));
}

bool join_indexes(struct statement *statement, size_t low, size_t high)
{
    bool can =
        low != high && !(guarded_indexes(statement, UINT32_MAX) & (INDEX_FLAG(low) | INDEX_FLAG(high)));
    for (size_t i = 0; i < statement->fold_count; i++)
        can = can && may_join_in(statement, &statement->folds[i], low, high);
    EACH_ACCESS(access, statement)
    can = can && continues(statement, &access->place, low, high);
    if (!can)
        return false;
    statement->extents[low] *= statement->extents[high];
    statement->extents[high] = 1;
    EACH_ACCESS(access, statement)
    access->place.steps[high] = 0;
    return true;
}

void join_all_indexes(struct statement *statement)
{
    for (bool has_joined = true; has_joined;) {
        has_joined = false;
        for (size_t low = 0; low < statement->index_count; low++)
            for (size_t high = 0; high < statement->index_count; high++)
                has_joined |= statement->extents[low] > 1 && statement->extents[high] > 1 &&
                              join_indexes(statement, low, high);
    }
    tidy_statement(statement);
}

size_t sort_indexes(const struct form *form, index_set indexes, size_t sorted[MAX_INDEXES])
{
    size_t count = 0;
    EACH_INDEX(index, indexes)
    {
        size_t place = count++;
        for (; place && llabs(form->steps[sorted[place - 1]]) > llabs(form->steps[index]); place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = index;
    }
    return count;
}
