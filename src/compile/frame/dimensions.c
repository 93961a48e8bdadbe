#include "compile/frame/passes.h"

bool find_window(const struct statement *statement, const struct memory_access *access, size_t stride,
                 int64_t *window)
{
    struct form low = access->place;
    for (size_t i = 0; i < MAX_INDEXES; i++)
        low.steps[i] = low.steps[i] % (int64_t)stride ? low.steps[i] : 0;
    struct interval range = form_range(statement, access, &low);
    *window = range.least / (int64_t)stride - (range.least % (int64_t)stride < 0);
    return range.most < (*window + 1) * (int64_t)stride;
}

static void split_at(struct statement *statement, const struct memory_access *access, size_t stride)
{
    for (size_t index = 0; index < statement->index_count; index++) {
        int64_t step = access->place.steps[index];
        if (step > 0 && (int64_t)stride % step == 0)
            split_index(statement, index, stride / (size_t)step);
    }
}

static void propose_dimensions(const struct memory_access *store, struct tensor *tensor)
{
    size_t sorted[MAX_INDEXES], count = sort_indexes(&store->place, form_indexes(&store->place), sorted);
    *APPEND(&memory, tensor->dimensions) = 1;
    for (size_t i = 0; i < count; i++) {
        size_t stride = (size_t)store->place.steps[sorted[i]], last = LAST(tensor->dimensions);
        if (stride > last && stride < tensor->size && stride % last == 0 && tensor->size % stride == 0)
            *APPEND(&memory, tensor->dimensions) = stride;
    }
    *APPEND(&memory, tensor->dimensions) = tensor->size;
}

/* Two dimensions that an access cannot tell apart become one. */
static void fit_dimensions(struct statement *statement, const struct memory_access *access,
                           index_list *dimensions, bool may_split)
{
    size_t kept = 1;
    for (size_t i = 1; i < dimensions->count; i++) {
        bool is_last = i + 1 == dimensions->count;
        if (may_split && !is_last)
            split_at(statement, access, dimensions->items[i]);
        else if (!may_split &&
                 (is_last || find_window(statement, access, dimensions->items[i], &(int64_t){0})))
            dimensions->items[kept++] = dimensions->items[i];
    }
    dimensions->count = may_split ? dimensions->count : kept;
}

void find_dimensions(struct frame *frame)
{
    ENUMERATE (index, task, frame->tasks) {
        struct statement *statement = task->statement;
        for (size_t round = 0; statement && round < 2; round++)
            EACH_ACCESS(access, statement)
            {
                struct tensor *tensor = &frame->tensors.items[access->memory];
                if (!is_private(frame, access->memory))
                    continue;
                if (round && tensor->producer == NONE) {
                    tensor->producer = index;
                    propose_dimensions(access, tensor);
                }
                fit_dimensions(statement, access, &tensor->dimensions, round == 0);
            }
    }
}
