/* From statements with their lanes and layouts to nests: with copies where a layout does not suit, and with
 * weights in the order in which the tiles take them. */
#include "base/table.h"
#include "compile/frame/passes.h"

enum { LEAST_REUSE = 16, MOST_GROWTH = 4 };

static index_set lanes_of(const struct task *task)
{
    index_set lanes = 0;
    for (size_t i = 0; i < task->lane_count; i++)
        lanes |= INDEX_FLAG(task->lanes[i]);
    return lanes;
}

/* A dense tensor that stands in for what an access reaches, and the statement that copies between the two. */
struct stand_in {
    struct statement copy;
    struct form original, own; /* in the copy */
    struct form user;          /* in the statement with the access */
    size_t size;
};

/* Gives its stride. */
static int64_t add_dimension(struct stand_in *stand_in, size_t extent, int64_t original_step)
{
    size_t index = add_index(&stand_in->copy, extent), stride = stand_in->size;
    stand_in->original.steps[index] = original_step;
    stand_in->own.steps[index] = (int64_t)stride;
    stand_in->size *= extent;
    return (int64_t)stride;
}

static void make_stand_in(const struct frame *frame, const struct task *task,
                          const struct memory_access *access, struct stand_in *made)
{
    const struct statement *statement = task->statement;
    const struct form *place = &access->place;
    struct reach reach = find_reach(statement, access, lanes_of(task));
    memset(made, 0, sizeof *made);
    made->original.base = reach.base;
    made->size = 1;
    for (size_t i = 0; i < task->lane_count; i++)
        made->user.steps[task->lanes[i]] =
            add_dimension(made, statement->extents[task->lanes[i]], place->steps[task->lanes[i]]);
    made->size = row_pitch(frame, made->size);
    for (size_t i = 0; i < reach.count; i++) {
        int64_t stride = add_dimension(made, reach.dimensions[i].extent, reach.dimensions[i].step);
        made->user.base += stride * reach.dimensions[i].digit.base;
        EACH_INDEX(index, form_indexes(&reach.dimensions[i].digit))
        made->user.steps[index] = stride * reach.dimensions[i].digit.steps[index];
    }
}

/* Gives how many tasks it has put before that one. */
static size_t add_copy(struct frame *frame, size_t index, struct memory_access *access)
{
    static struct stand_in made;
    make_stand_in(frame, &frame->tasks.items[index], access, &made);
    size_t tensor = add_tensor(frame, made.size);
    struct memory_access ends[] = {{access->memory, .place = made.original}, {tensor, .place = made.own}};
    const struct memory_access *target = &ends[!is_store(access)];
    add_store(&made.copy, target->memory, target->place, add_load(&made.copy, ends[is_store(access)]));
    join_all_indexes(&made.copy);
    struct task *copy =
        insert_task(frame, index + is_store(access), frame->tasks.items[index].command, &made.copy);
    copy->lane_count = sort_indexes(&target->place, choose_single_lanes(frame, &made.copy), copy->lanes);
    access->memory = tensor;
    access->place = made.user;
    return !is_store(access);
}

static bool is_worth_packing(struct frame *frame, const struct task *task, const struct memory_access *load)
{
    struct interval range = form_range(task->statement, load, &load->place);
    index_set own = access_indexes(task->statement, load);
    return known_elements(frame, task->statement, load) &&
           count_points(task->statement, own | (own & lanes_of(task) ? lanes_of(task) : 0)) <=
               MOST_GROWTH * (size_t)(range.most - range.least + 1);
}

static bool needs_copy(struct frame *frame, const struct task *task, const struct memory_access *access)
{
    const struct statement *statement = task->statement;
    index_set own = form_indexes(&access->place), outputs = output_indexes(statement);
    if (!(own & lanes_of(task)))
        return false;
    bool is_even = true;
    for (size_t i = 1; i < task->lane_count; i++)
        is_even &= continues(statement, &access->place, task->lanes[i - 1], task->lanes[i]);
    if (is_worth_packing(frame, task, access))
        return false;
    /* The app's own pitches may not suit a cache, which matters for what is loaded many times. */
    bool is_reused =
        own & ~outputs && (count_points(statement, outputs & ~own) >= LEAST_REUSE || statement->bound_count);
    bool suits = is_contiguous(statement, &access->place, task->lanes, task->lane_count) &&
                 (is_private(frame, access->memory) || statement->bound_count);
    return !is_even || (is_reused && !suits);
}

/* Until they are packed, loads of weights move only along a tensor that is dense in their indexes. That lets
 * indexes join however the app had them. */
static void gather_weights(struct frame *frame, struct task *task, struct memory_access *load)
{
    const struct statement *statement = task->statement;
    const uint32_t *elements = known_elements(frame, statement, load);
    index_set own = access_indexes(statement, load), lanes = own & lanes_of(task) ? lanes_of(task) : 0;
    struct form dense = {0};
    size_t order[MAX_INDEXES], count = lanes ? task->lane_count : 0, size = 1;
    memcpy(order, task->lanes, sizeof order);
    EACH_INDEX(index, own & ~output_indexes(statement))
    order[count++] = index;
    count +=
        sort_indexes(&first_store(statement)->place, own & output_indexes(statement) & ~lanes, order + count);
    for (size_t i = 0; i < count; size *= statement->extents[order[i++]])
        dense.steps[order[i]] = (int64_t)size;
    uint32_t *values = NEW(&memory, uint32_t, size);
    struct interval range = form_range(statement, load, &load->place);
    int64_t point[MAX_INDEXES] = {0}, place = load->place.base;
    for (size_t i = 0; i < size; i++) {
        bool is_loaded = place >= range.least && place <= range.most &&
                         (!load->guards || guards_hold(statement, load->guards, point));
        values[i] = is_loaded ? elements[place] : load->fallback;
        for (const size_t *index = order; index < order + count; index++) {
            place += load->place.steps[*index];
            if (++point[*index] < (int64_t)statement->extents[*index])
                break;
            place -= point[*index] * load->place.steps[*index];
            point[*index] = 0;
        }
    }
    *load = (struct memory_access){add_tensor(frame, size), dense, .stored = NONE};
    LAST(frame->tensors).values = values;
}

/* Leaves one index for the lanes, which the tidy statement may have given another number. */
static size_t join_lanes(struct task *task)
{
    struct statement *statement = task->statement;
    for (size_t i = 1; i < task->lane_count; i++)
        join_indexes(statement, task->lanes[0], task->lanes[i]);
    int64_t step = task->lane_count ? first_store(statement)->place.steps[task->lanes[0]] : 0;
    bool may_grow = true;
    for (size_t other = 0; task->lane_count && may_grow && other < statement->index_count; other++)
        may_grow = statement->extents[other] == 1 ||
                   !continues(statement, &first_store(statement)->place, other, task->lanes[0]);
    if (may_grow)
        join_all_indexes(statement);
    else
        tidy_statement(statement);
    EACH_INDEX(index, output_indexes(statement))
    if (step && first_store(statement)->place.steps[index] == step)
        return index;
    return add_index(statement, 1);
}

/* A panel for each tile, which has all of its steps one after the other. */
static void pack(struct frame *frame, struct nest *nest, struct memory_access *load, struct table *packed)
{
    const struct statement *statement = &nest->statement;
    const uint32_t *values = frame->tensors.items[load->memory].values;
    index_set own = form_indexes(&load->place), outputs = output_indexes(statement);
    const size_t sides[] = {nest->lanes_index, nest->tiling.rows_index};
    size_t lengths[] = {nest->tiling.vectors * frame->processor->lanes, nest->tiling.rows}, size = 1;
    int64_t *tile_steps = nest->tile_steps[load - statement->accesses];
    struct form within = {0};
    for (size_t side = 0; side < TILE_SIDES; side++)
        if (sides[side] != NONE && own & INDEX_FLAG(sides[side])) {
            within.steps[sides[side]] = (int64_t)size;
            size *= lengths[side];
        }
    EACH_INDEX(index, own & ~outputs)
    {
        within.steps[index] = (int64_t)size;
        size *= statement->extents[index];
    }
    for (const size_t *index = nest->loops; index < nest->loops + nest->loop_count; index++)
        if (own & INDEX_FLAG(*index)) {
            *(*index == sides[0]   ? &tile_steps[0]
              : *index == sides[1] ? &tile_steps[1]
                                   : &within.steps[*index]) = (int64_t)size;
            size *= count_trips(nest, frame->processor, *index);
        }
    uint32_t *panels = NEW(&memory, uint32_t, size = round_up(size, MAX_LANES));
    int64_t point[MAX_INDEXES] = {0};
    size_t sorted[MAX_INDEXES], count = sort_indexes(&load->place, own, sorted);
    for (size_t i = 0, total = count_points(statement, own), place = 0; i < total; i++) {
        panels[place] = values[i];
        for (const size_t *index = sorted; index < sorted + count; index++) {
            size_t side = *index == sides[1];
            bool is_tiled = *index == sides[side];
            int64_t length = is_tiled ? (int64_t)lengths[side] : INT32_MAX,
                    jump = is_tiled ? tile_steps[side] : 0, *digit = &point[*index];
            place -= (size_t)(*digit / length * jump + *digit % length * within.steps[*index]);
            *digit = *digit + 1 < (int64_t)statement->extents[*index] ? *digit + 1 : 0;
            place += (size_t)(*digit / length * jump + *digit % length * within.steps[*index]);
            if (*digit)
                break;
        }
    }
    uint64_t key = digest_of((struct bytes){(const uint8_t *)panels, size * ELEMENT_SIZE}).low;
    if (table_get(packed, key) == NONE) {
        table_set(packed, &memory, key, add_tensor(frame, size));
        LAST(frame->tensors) =
            (struct tensor){size, panels, .is_constant = true, .place = frame->constants_size};
        frame->constants_size += size * ELEMENT_SIZE;
    }
    *load = (struct memory_access){table_get(packed, key), within, .stored = NONE};
}

static void plan_prefetch(const struct frame *frame, struct nest *nest, size_t access)
{
    const struct form *place = &nest->statement.accesses[access].place;
    index_set outputs = output_indexes(&nest->statement);
    size_t reuse = 1, level = 0;
    for (; level < nest->loop_count && !place->steps[nest->loops[level]]; level++)
        reuse *= count_trips(nest, frame->processor, nest->loops[level]);
    if (!(form_indexes(place) & ~outputs) || level == nest->loop_count || reuse == 1)
        return;
    nest->prefetched = access;
    EACH_INDEX(index, form_indexes(place))
    nest->prefetch.steps[index] =
        trip_step(nest, access, index) * ELEMENT_SIZE / (int64_t)(outputs & INDEX_FLAG(index) ? 1 : reuse);
    int64_t panel = nest->prefetch.base = nest->prefetch.steps[nest->loops[level]];
    while (level-- > 0)
        nest->prefetch.steps[nest->loops[level]] = panel /=
            (int64_t)count_trips(nest, frame->processor, nest->loops[level]);
}

/* Nothing else is stored up to the end of the last vector. */
static bool has_room(const struct frame *frame, const struct nest *nest, const struct memory_access *store,
                     size_t store_count)
{
    size_t width = round_up(nest->statement.extents[nest->lanes_index], frame->processor->lanes);
    bool has = is_private(frame, store->memory) && store_count == 1 && store->place.base == 0 &&
               frame->tensors.items[store->memory].size % width == 0;
    EACH_INDEX(index, output_indexes(&nest->statement) & ~INDEX_FLAG(nest->lanes_index))
    has &= store->place.steps[index] >= (int64_t)width;
    return has;
}

static void make_nest(struct frame *frame, struct task *task, const size_t *store_counts,
                      struct table *packed)
{
    struct nest *nest = task->nest = NEW(&memory, struct nest, 1);
    nest->lanes_index = join_lanes(task);
    nest->statement = *task->statement;
    nest->tiling = choose_tiling(&nest->statement, INDEX_FLAG(nest->lanes_index), frame->processor);
    nest->prefetched = NONE;
    order_loops(nest);
    for (size_t i = 0; i < nest->statement.access_count; i++) {
        struct memory_access *access = &nest->statement.accesses[i];
        const int64_t *steps = access->place.steps;
        nest->tile_steps[i][ALONG_LANES] =
            steps[nest->lanes_index] * (int64_t)(nest->tiling.vectors * frame->processor->lanes);
        nest->tile_steps[i][ALONG_ROWS] =
            nest->tiling.rows_index == NONE ? 0 : steps[nest->tiling.rows_index] * (int64_t)nest->tiling.rows;
        nest->has_room[i] = is_store(access) ? has_room(frame, nest, access, store_counts[access->memory])
                                             : !frame->is_for_opencl ||
                                                   access->memory >= frame->plan->model->allocations.count;
        if (access->memory >= frame->plan->model->allocations.count &&
            frame->tensors.items[access->memory].values) {
            pack(frame, nest, access, packed);
            plan_prefetch(frame, nest, i);
        }
        /* So like layers share one routine. */
        size_t argument = 0;
        while (argument < task->arguments.count && task->arguments.items[argument].tensor != access->memory)
            argument++;
        if (argument == task->arguments.count)
            *APPEND(&memory, task->arguments) = (struct argument_place){access->memory, access->place.base};
        access->memory = argument;
        access->place.base -= task->arguments.items[argument].element;
    }
}

void make_nests(struct frame *frame)
{
    for (size_t index = 0, next; index < frame->tasks.count; index = next) {
        struct statement *statement = frame->tasks.items[index].statement;
        size_t before = frame->tasks.count;
        next = index + 1;
        for (size_t i = 0; statement && i < statement->access_count; i++) {
            struct memory_access *access = &statement->accesses[i];
            if (needs_copy(frame, &frame->tasks.items[index], access))
                index += add_copy(frame, index, access);
            else if (is_worth_packing(frame, &frame->tasks.items[index], access))
                gather_weights(frame, &frame->tasks.items[index], access);
        }
        next += frame->tasks.count - before;
    }
    size_t *store_counts = NEW(&memory, size_t, frame->tensors.count);
    EACH (task, frame->tasks)
        for (size_t i = 0; task->statement && i < task->statement->access_count; i++)
            store_counts[task->statement->accesses[i].memory] += is_store(&task->statement->accesses[i]);
    struct table packed = {0};
    EACH (task, frame->tasks)
        if (task->statement)
            make_nest(frame, task, store_counts, &packed);
}
