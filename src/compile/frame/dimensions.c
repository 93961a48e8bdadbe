/* A tensor has the dimensions of its producer's indexes, as far as every access can tell them apart. */
#include "compile/frame/passes.h"

size_t find_digits(const struct tensor *tensor, const struct statement *statement,
                   const struct memory_access *access, struct form *digits)
{
    digits[0] = access->place;
    for (size_t dimension = tensor->rank - 1; dimension > 0; dimension--) {
        int64_t stride = (int64_t)tensor->strides[dimension];
        struct form *own = &digits[dimension], *rest = digits;
        for (size_t i = 0; i < MAX_INDEXES; i++) {
            own->steps[i] = rest->steps[i] % stride ? 0 : rest->steps[i] / stride;
            rest->steps[i] -= own->steps[i] * stride;
        }
        struct interval range = form_range(statement, access, rest);
        own->base = range.least / stride - (range.least % stride < 0);
        rest->base -= own->base * stride;
        if (range.most >= (own->base + 1) * stride)
            return dimension;
    }
    return 0;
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
    tensor->strides[tensor->rank++] = 1;
    for (size_t i = 0; i < count; i++)
        if (store->place.steps[sorted[i]] > (int64_t)tensor->strides[tensor->rank - 1])
            tensor->strides[tensor->rank++] = (size_t)store->place.steps[sorted[i]];
}

/* Widens the tensor's extents to the access. Gives false if it first had to join two dimensions. */
static bool fit_dimensions(const struct statement *statement, const struct memory_access *access,
                           struct tensor *tensor)
{
    struct form digits[MAX_INDEXES + 1];
    size_t crossed = find_digits(tensor, statement, access, digits);
    for (size_t i = 0; !crossed && i < tensor->rank; i++) {
        struct interval range = form_range(statement, access, &digits[i]);
        tensor->extents[i] = max_size(tensor->extents[i], (size_t)range.most + 1);
        crossed = i && range.least < 0 ? i : 0;
    }
    if (crossed) {
        memmove(&tensor->strides[crossed], &tensor->strides[crossed + 1],
                (--tensor->rank - crossed) * sizeof *tensor->strides);
        memset(tensor->extents, 0, sizeof tensor->extents);
    }
    return !crossed;
}

void find_dimensions(struct frame *frame)
{
    ENUMERATE (index, task, frame->tasks) {
        struct statement *statement = task->statement;
        if (!statement)
            continue;
        EACH_ACCESS(access, statement)
        for (size_t i = 1; i < frame->tensors.items[access->memory].rank; i++)
            split_at(statement, access, frame->tensors.items[access->memory].strides[i]);
        struct tensor *tensor = &frame->tensors.items[first_store(statement)->memory];
        if (is_private(frame, first_store(statement)->memory) && !tensor->rank) {
            tensor->producer = index;
            propose_dimensions(first_store(statement), tensor);
        }
    }
    for (bool fits = false; !fits;) {
        fits = true;
        EACH (task, frame->tasks)
            for (size_t i = 0; task->statement && i < task->statement->access_count; i++) {
                const struct memory_access *access = &task->statement->accesses[i];
                if (is_private(frame, access->memory))
                    fits &= fit_dimensions(task->statement, access, &frame->tensors.items[access->memory]);
            }
    }
}
