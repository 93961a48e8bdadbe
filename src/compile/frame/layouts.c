/* Each statement runs along some indexes in the lanes of its vectors, and lays its tensor out with those
 * innermost. What loads it along others pays for that. A beam search finds the cheapest choice for the frame.
 */
#include "compile/frame/passes.h"

#include <math.h>
#include <stdlib.h>

enum { BEAM = 48, MOST_LANE_INDEXES = 3, COLLIDING_PITCH = 128 };
static const double SCATTERED_ELEMENT = 1.2; /* cycles */

/* The steps of a tensor's dimensions. */
struct layout {
    size_t steps[MAX_INDEXES + 1], size;
};

struct option {
    index_set lanes;
    size_t order[MAX_INDEXES], count;
    double cycles;
    struct layout layout; /* of its tensor, if it is the producer */
};
typedef LIST(struct option) option_list;

struct choice {
    const struct choice *before;
    const struct option *option;
    size_t task;
    double cycles, total;
    uint64_t key; /* of the choices that later tasks depend on */
};

size_t row_pitch(const struct frame *frame, size_t length)
{
    size_t pitch = 2 * length > frame->processor->lanes ? round_up(length, frame->processor->lanes) : length;
    return pitch % COLLIDING_PITCH ? pitch : pitch + MAX_LANES;
}

bool is_contiguous(const struct statement *statement, const struct form *form, const size_t *order,
                   size_t count)
{
    bool is = !count || form->steps[*order] == 1;
    for (size_t i = 1; i < count; i++)
        is &= continues(statement, form, order[i - 1], order[i]);
    return is;
}

static size_t dimension_of(const struct tensor *tensor, int64_t step)
{
    size_t dimension = tensor->rank - 1;
    while (step % (int64_t)tensor->strides[dimension])
        dimension--;
    return dimension;
}

static struct layout layout_for(const struct frame *frame, const struct memory_access *store,
                                const struct option *option)
{
    const struct tensor *tensor = &frame->tensors.items[store->memory];
    struct layout layout = {.size = 1};
    for (size_t i = 0; i < option->count + tensor->rank; i++) {
        size_t dimension = i < option->count ? dimension_of(tensor, store->place.steps[option->order[i]])
                                             : i - option->count;
        layout.size = i == option->count ? row_pitch(frame, layout.size) : layout.size;
        if (!layout.steps[dimension]) {
            layout.steps[dimension] = layout.size;
            layout.size *= tensor->extents[dimension];
        }
    }
    return layout;
}

static struct form move_steps(const struct tensor *tensor, const struct layout *layout,
                              const struct form *form)
{
    struct form moved = {0};
    EACH_INDEX(index, form_indexes(form))
    {
        size_t dimension = dimension_of(tensor, form->steps[index]);
        moved.steps[index] =
            form->steps[index] / (int64_t)tensor->strides[dimension] * (int64_t)layout->steps[dimension];
    }
    return moved;
}

static void move_access(const struct tensor *tensor, const struct layout *layout,
                        const struct statement *statement, struct memory_access *access)
{
    struct form moved = move_steps(tensor, layout, &access->place), digits[MAX_INDEXES + 1];
    find_digits(tensor, statement, access, digits);
    for (size_t i = 0; i < tensor->rank; i++)
        moved.base += digits[i].base * (int64_t)layout->steps[i];
    access->place = moved;
}

static double scatter_cycles(const struct statement *statement, const struct memory_access *access,
                             const struct form *place, const struct option *option)
{
    index_set own = access_indexes(statement, access);
    if (!(own & option->lanes) || is_contiguous(statement, place, option->order, option->count))
        return 0;
    /* Only a window can be copied with its guards. */
    if (option->count > 1 && access->guards && !statement->fold_count)
        return INFINITY;
    return SCATTERED_ELEMENT * (double)count_points(statement, own | option->lanes);
}

static option_list list_options(const struct frame *frame, const struct statement *statement,
                                int most_indexes)
{
    index_set free = output_indexes(statement) & ~guarded_indexes(statement, UINT32_MAX);
    option_list options = {0};
    for (index_set lanes = free;; lanes = (lanes - 1) & free) {
        if (__builtin_popcount(lanes) <= most_indexes && (lanes || !free)) {
            struct option *option = APPEND(&memory, options);
            option->lanes = lanes;
            option->count = sort_indexes(&first_store(statement)->place, lanes, option->order);
            option->cycles = choose_tiling(statement, lanes, frame->processor).cycles;
        }
        if (!lanes)
            return options;
    }
}

index_set choose_single_lanes(const struct frame *frame, const struct statement *statement)
{
    option_list options = list_options(frame, statement, 1);
    const struct option *best = options.items;
    EACH (option, options) {
        EACH_ACCESS(access, statement)
        option->cycles += scatter_cycles(statement, access, &access->place, option);
        best = option->cycles < best->cycles ? option : best;
    }
    return best->lanes;
}

struct search {
    struct frame *frame;
    const struct span *lives;
    struct choice *beam;
    size_t width;
};

static const struct option *option_of(const struct choice *choice, size_t task)
{
    while (choice->task != task)
        choice = choice->before;
    return choice->option;
}

static uint64_t key_of(const struct layout *layout, size_t tensor)
{
    return HASH_OBJECT(tensor, *layout);
}

static struct choice extend(const struct search *search, const struct choice *before, size_t task,
                            const struct option *option, const bool *is_packed)
{
    const struct frame *frame = search->frame;
    const struct statement *statement = frame->tasks.items[task].statement;
    struct choice choice = {before, option, task, option->cycles, .key = before->key};
    EACH_ACCESS(access, statement)
    {
        const struct tensor *tensor = &frame->tensors.items[access->memory];
        struct form place = access->place;
        if (is_private(frame, access->memory)) {
            const struct layout *layout = &option_of(&choice, tensor->producer)->layout;
            bool is_first = true;
            for (const struct memory_access *other = statement->accesses; other < access; other++)
                is_first &= other->memory != access->memory;
            if (is_first && (tensor->producer == task) != (search->lives[access->memory].end == task + 1))
                choice.key ^= key_of(layout, access->memory);
            place = move_steps(tensor, layout, &place);
        }
        choice.cycles +=
            is_packed[access - statement->accesses] ? 0 : scatter_cycles(statement, access, &place, option);
    }
    choice.total = before->total + choice.cycles;
    return choice;
}

static int cheaper_first(const void *one, const void *other)
{
    const struct choice *a = one, *b = other;
    return a->total != b->total ? (a->total > b->total) - (a->total < b->total)
                                : (a->key > b->key) - (a->key < b->key);
}

static void search_task(struct search *search, size_t task)
{
    struct frame *frame = search->frame;
    const struct statement *statement = frame->tasks.items[task].statement;
    const struct memory_access *store = first_store(statement);
    option_list options = list_options(frame, statement, MOST_LANE_INDEXES);
    bool is_packed[MAX_ACCESSES];
    EACH_ACCESS(access, statement)
    is_packed[access - statement->accesses] = known_elements(frame, statement, access);
    struct choice *choices = NEW(&memory, struct choice, search->width * options.count);
    size_t count = 0;
    EACH (option, options) {
        if (is_private(frame, store->memory))
            option->layout = layout_for(frame, store, option);
        for (size_t i = 0; i < search->width; i++)
            choices[count++] = extend(search, &search->beam[i], task, option, is_packed);
    }
    qsort(choices, count, sizeof *choices, cheaper_first);
    search->beam = choices;
    search->width = 0;
    for (size_t i = 0; i < count && search->width < BEAM; i++) {
        bool is_new = true;
        for (size_t j = 0; j < search->width; j++)
            is_new &= choices[j].key != choices[i].key;
        if (is_new)
            choices[search->width++] = choices[i];
    }
}

double *choose_layouts(struct frame *frame)
{
    struct search search = {frame, find_lives(frame), &(struct choice){.task = NONE}, 1};
    ENUMERATE (index, task, frame->tasks)
        if (task->statement)
            search_task(&search, index);
    const struct option **chosen = NEW(&memory, const struct option *, frame->tasks.count);
    double *cycles = NEW(&memory, double, frame->tasks.count);
    for (const struct choice *choice = search.beam; choice->before; choice = choice->before) {
        chosen[choice->task] = choice->option;
        cycles[choice->task] = choice->cycles;
    }
    ENUMERATE (index, task, frame->tasks) {
        if (!task->statement)
            continue;
        task->lane_count = chosen[index]->count;
        memcpy(task->lanes, chosen[index]->order, sizeof task->lanes);
        EACH_ACCESS(access, task->statement)
        {
            struct tensor *tensor = &frame->tensors.items[access->memory];
            if (is_private(frame, access->memory)) {
                move_access(tensor, &chosen[tensor->producer]->layout, task->statement, access);
                tensor->size = chosen[tensor->producer]->layout.size;
            }
        }
    }
    return cycles;
}
