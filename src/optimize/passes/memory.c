#include "optimize/memory/memory.h"
#include "analysis/dataflow/dataflow.h"
#include "graph/edit.h"
#include "optimize/passes/passes.h"

enum {
    SAFE_ALLOCATION_SIZE = 32 << 20, /* the least CL_DEVICE_MAX_MEM_ALLOC_SIZE of a full-profile device */
    IMAGE_ALIGNMENT = 4096,          /* for an image over a buffer, which counts it in pixels */
};

static const struct span NO_BYTES = {SIZE_MAX, 0}; /* to start a hull from */

/* Where a value's bytes go. */
struct move {
    const struct stored_value *value;
    size_t old_start, allocation, new_start;
};

struct planner {
    struct arena *arena, scratch;
    struct analyzed_model *analyzed;
    struct table new_views;  /* by value and old view */
    struct table root_views; /* by allocation */
};

static const struct view *view_of(const thneed_model *model, const struct cell_access *access)
{
    return &model->views.items[access->footprint->view];
}

/* Other transfers name the whole pool, since PoCL 3.1 crashes when it copies rectangles of sub-buffers. A
 * port has a view so that it can be direct. */
static bool needs_view(const thneed_model *model, const struct cell_access *access)
{
    const struct command *command = &model->commands.items[access->command];
    if (command->operation == OP_LAUNCH || view_of(model, access)->image.type)
        return true;
    const struct box *box = command->operation == OP_READ ? &command->source.box : &command->target.box;
    return (command->operation == OP_READ || command->operation == OP_WRITE) && box_is_linear(box) &&
           box->origin[0] == 0;
}

/* In the allocation. A view keeps its start, which is the kernel's pointer, and cannot be empty. */
static struct span bytes_in_use(struct planner *planner, const struct cell_access *access)
{
    const thneed_model *model = &planner->analyzed->model;
    const struct view *view = view_of(model, access);
    if (view->image.type)
        return view_span(view);
    struct span used =
        spans_hull(spans_union(&planner->scratch, access->footprint->reads, access->footprint->writes));
    return (struct span){view->offset + (needs_view(model, access) ? 0 : used.start),
                         view->offset + max_size(used.end, 1)};
}

/* Drivers differ on images over sub-buffers. And within one buffer OpenCL copies only plain runs of bytes
 * freely: two values that are live together cannot both start the same pool. */
static bool must_start_pool(const thneed_model *model, const struct stored_value *value)
{
    EACH (access, value->accesses) {
        const struct command *command = &model->commands.items[(*access)->command];
        if (view_of(model, *access)->image.type)
            return true;
        if (command->operation == OP_COPY &&
            (!box_is_linear(&command->source.box) || !box_is_linear(&command->target.box) ||
             model->views.items[command->source.view].image.type ||
             model->views.items[command->target.view].image.type))
            return true;
    }
    return false;
}

/* Of the value, which may be NULL, and these further bytes. Moving it keeps every view's alignment. */
static struct span extent_of(struct planner *planner, const struct stored_value *value, struct span extent)
{
    if (!value)
        return extent;
    size_t alignment = POOL_ALIGNMENT;
    EACH (access, value->accesses) {
        extent = span_hull(extent, bytes_in_use(planner, *access));
        alignment = view_of(&planner->analyzed->model, *access)->image.type ? IMAGE_ALIGNMENT : alignment;
    }
    return (struct span){extent.start - extent.start % alignment, extent.end};
}

static size_t add_view(struct planner *planner, struct table *known, uint64_t key, struct view view)
{
    thneed_model *model = &planner->analyzed->model;
    size_t index = table_get(known, key);
    if (index == NONE) {
        index = model->views.count;
        table_set(known, &planner->scratch, key, index);
        *APPEND(planner->arena, model->views) = view;
    }
    model->views.items[index].size = max_size(model->views.items[index].size, view.size);
    return index;
}

static void move_access(struct planner *planner, const struct move *move, const struct cell_access *access)
{
    thneed_model *model = &planner->analyzed->model;
    struct command *command = &model->commands.items[access->command];
    size_t old = access->footprint->view, value = move->value->accesses.items[0]->number;
    struct view view = model->views.items[old];
    size_t offset = view.offset + move->new_start - move->old_start;
    if (!needs_view(model, access)) {
        struct view root = {move->allocation, 0, model->allocations.items[move->allocation].size, {0}};
        command_rename_view(command, old, add_view(planner, &planner->root_views, move->allocation, root),
                            offset);
        return;
    }
    view =
        (struct view){move->allocation, offset, bytes_in_use(planner, access).end - view.offset, view.image};
    size_t new = add_view(planner, &planner->new_views, (uint64_t)value << 32 | old, view);
    command_rename_view(command, old, new, 0);
    struct footprint *footprint = effect_footprint(&planner->analyzed->effects.items[access->command], old);
    footprint->view = new;
    footprint->readers = footprint->readers ? hash_number(footprint->readers, value) : 0;
    footprint->writers = footprint->writers ? hash_number(footprint->writers, value) : 0;
}

static void move_value(struct planner *planner, struct move move)
{
    EACH (access, move.value->accesses)
        move_access(planner, &move, *access);
}

static struct pooled_block block_of(const thneed_model *model, const struct stored_value *value,
                                    struct span extent)
{
    const struct allocation *allocation = &model->allocations.items[value->allocation];
    return (struct pooled_block){
        .size = span_size(extent),
        .lifetime = {value->accesses.items[0]->command, LAST(value->accesses)->command + 1},
        .kind = allocation->image.type ? HASH_OBJECT(allocation->access, allocation->image) : 0,
        .starts_pool = must_start_pool(model, value)};
}

static void add_pool(struct planner *planner, size_t size)
{
    struct allocation *pool = APPEND(planner->arena, planner->analyzed->model.allocations);
    pool->size = size;
    *APPEND(planner->arena, pool->ranges) = (struct range){.size = size, .role = ROLE_SCRATCH};
}

/* Gives the number of values that have moved. */
static size_t pool_values(struct planner *planner, const value_list *values)
{
    thneed_model *model = &planner->analyzed->model;
    struct move *moves = NEW(&planner->scratch, struct move, values->count);
    struct pooled_block *blocks = NEW(&planner->scratch, struct pooled_block, values->count);
    size_t count = 0, limit = SAFE_ALLOCATION_SIZE, first_pool = model->allocations.count;
    EACH (value, *values) {
        if (value->is_resident)
            continue;
        struct span extent = extent_of(planner, value, NO_BYTES);
        moves[count] = (struct move){.value = value, .old_start = extent.start};
        blocks[count++] = block_of(model, value, extent);
        limit = max_size(limit, model->allocations.items[value->allocation].size);
    }
    pool_list pools = pack_blocks(&planner->scratch, blocks, count, limit);
    EACH (pool, pools)
        add_pool(planner, pool->size);
    for (size_t i = 0; i < count; i++) {
        moves[i].allocation = first_pool + blocks[i].pool;
        moves[i].new_start = blocks[i].offset;
        const struct allocation *old = &model->allocations.items[moves[i].value->allocation];
        if (old->image.type) {
            model->allocations.items[moves[i].allocation].image = old->image;
            model->allocations.items[moves[i].allocation].access = old->access;
        }
        move_value(planner, moves[i]);
    }
    return count;
}

static void cut_allocation(struct allocation *allocation, struct span kept)
{
    size_t count = 0;
    EACH (range, allocation->ranges) {
        struct span shared = span_intersection(range_span(range), kept);
        if (span_size(shared) == 0)
            continue;
        struct bytes data = {0};
        if (range->data.size)
            data = (struct bytes){range->data.data + (shared.start - range->offset), span_size(shared)};
        allocation->ranges.items[count++] =
            (struct range){shared.start - kept.start, span_size(shared), range->role, data};
    }
    allocation->ranges.count = count;
    allocation->size = span_size(kept);
}

/* value is its resident one, or NULL. Gives whether the allocation has shrunk. */
static bool trim_allocation(struct planner *planner, size_t index, const struct stored_value *value)
{
    struct allocation *allocation = &planner->analyzed->model.allocations.items[index];
    struct span kept = NO_BYTES;
    EACH (range, allocation->ranges)
        if (range->role == ROLE_STATE)
            kept = span_hull(kept, range_span(range));
    kept = extent_of(planner, value, kept);
    if (kept.start >= kept.end || span_size(kept) == allocation->size)
        return false;
    cut_allocation(allocation, kept);
    if (value)
        move_value(planner, (struct move){value, kept.start, index, 0});
    return true;
}

static size_t trim_allocations(struct planner *planner, const value_list *values, size_t count)
{
    const thneed_model *model = &planner->analyzed->model;
    const struct stored_value **residents = NEW(&planner->scratch, const struct stored_value *, count);
    bool *keeps_size = NEW(&planner->scratch, bool, count);
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            keeps_size[*member] = true;
    EACH (value, *values) {
        if (value->is_resident)
            residents[value->allocation] = value;
        EACH (access, value->accesses)
            keeps_size[value->allocation] |= (*access)->footprint->is_out_of_bounds;
    }
    size_t trimmed = 0;
    for (size_t i = 0; i < count; i++)
        if (!keeps_size[i] && !model->allocations.items[i].image.type)
            trimmed += trim_allocation(planner, i, residents[i]);
    return trimmed;
}

static size_t total_size(const thneed_model *model)
{
    size_t size = 0;
    EACH (allocation, model->allocations)
        size += allocation->size;
    return size;
}

size_t plan_memory(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    thneed_model *model = &analyzed->model;
    struct planner planner = {
        .arena = optimizer->arena, .scratch.exhausted = optimizer->arena->exhausted, .analyzed = analyzed};
    size_t old_size = total_size(model), old_count = model->allocations.count;
    struct liveness liveness = liveness_find(&planner.scratch, analyzed, NULL);
    value_list values = values_find(&planner.scratch, &liveness);
    size_t changes = pool_values(&planner, &values);
    changes += trim_allocations(&planner, &values, old_count);
    arena_free(&planner.scratch);
    EACH (command, model->commands)
        if (command->operation != OP_LAUNCH)
            analyzed->effects.items[INDEX_IN(model->commands, command)].footprints =
                effect_from_arguments(optimizer->arena, model, command).footprints;
    analyzed_tidy(optimizer->arena, analyzed);
    if (total_size(model) >= old_size) {
        explain(optimizer->reporter, "the plan needs %zu bytes, and the model has %zu", total_size(model),
                old_size);
        return 0;
    }
    return changes;
}
