#include "analysis/dataflow/dataflow.h"
#include "graph/edit.h"
#include "optimize/memory/memory.h"
#include "optimize/passes/passes.h"

#include <stdlib.h>

enum { MAX_COPIES = 4 }; /* in place of one launch */

/* Of an allocation, between two constant commands that write bytes which a snapshot needs. All snapshots of
 * an interval are taken at its end. */
struct interval {
    index_list snapshots;
};

struct folding {
    struct arena *arena, scratch;
    const struct analyzed_model *old;
    struct cells cells;
    bool *is_constant_command;

    /* For each cell. The last three follow the frame. */
    bool *has_other_writers; /* more than one command, the caller, or a rotation */
    bool *is_constant, *is_computed, *is_captured;

    struct interval *intervals;      /* the present one of each allocation */
    size_t *latest_snapshot;         /* for each old view */
    LIST(struct snapshot) snapshots; /* each has a new allocation and a new view, in this order */

    struct analyzed_model *new;
    LIST(bool) may_drop, is_replacement; /* for each new command */
};

static void find_writers(struct folding *folding)
{
    const struct cells *cells = &folding->cells;
    const thneed_model *model = &folding->old->model;
    for (size_t cell = 0; cell < cells->count; cell++)
        folding->is_constant[cell] = cells->items[cell].role != ROLE_STATE;
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            cells_mark(folding->is_constant, spans_of(&folding->scratch, cells->of_allocation[*member]),
                       false);
    for (size_t cell = 0; cell < cells->count; cell++)
        folding->has_other_writers[cell] = !folding->is_constant[cell];
    for (size_t command = 0; command < model->commands.count; command++)
        EACH (access, cells->accesses[command])
            EACH_CELL (cell, access->writes) {
                folding->has_other_writers[cell] |= !folding->is_constant[cell];
                folding->is_constant[cell] = false;
            }
}

/* A cell that it need not write is constant afterwards if it was before, or if nothing else changes it. */
static bool leaves_constants(struct folding *folding, const struct cell_access *access)
{
    span_set uncertain = spans_without(&folding->scratch, access->writes, access->overwrites);
    EACH_CELL (cell, uncertain)
        if (!folding->is_constant[cell] && folding->has_other_writers[cell])
            return false;
    return true;
}

static bool is_constant_command(struct folding *folding, size_t index)
{
    const struct command *command = &folding->old->model.commands.items[index];
    if (command->operation == OP_WRITE || command->operation == OP_READ || command->phase ||
        command->varying.count || folding->old->effects.items[index].is_pinned)
        return false;
    if (command->operation == OP_LAUNCH)
        EACH (argument, command->launch.arguments)
            if (argument->kind == ARGUMENT_INPUT)
                return false;
    EACH (access, folding->cells.accesses[index])
        if (cells_any(folding->is_constant, access->reads, false) || !leaves_constants(folding, access) ||
            (access->footprint->is_out_of_bounds && access->writes.count))
            return false;
    return true;
}

static void end_interval(struct folding *folding, size_t allocation, size_t moment)
{
    EACH (snapshot, folding->intervals[allocation].snapshots)
        folding->snapshots.items[*snapshot].moment = moment;
    folding->intervals[allocation].snapshots.count = 0;
    cells_mark(folding->is_captured, spans_of(&folding->scratch, folding->cells.of_allocation[allocation]),
               false);
}

/* A 2D image over a buffer becomes an image of its own, which no device has to emulate. */
static void add_weights(struct folding *folding, const struct view *source)
{
    thneed_model *model = &folding->new->model;
    enum access access = model->allocations.items[source->allocation].access;
    struct image_layout image = source->image;
    image.row_pitch = 0;
    *APPEND(folding->arena, model->views) =
        (struct view){.allocation = model->allocations.count, .image = image};
    struct allocation *allocation = APPEND(folding->arena, model->allocations);
    allocation->access = access == ACCESS_WRITE ? ACCESS_READ : access;
    if (image.type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        allocation->image = image;
    APPEND(folding->arena, allocation->ranges)->role = ROLE_WEIGHTS;
}

/* Gives a new view that holds these bytes of the access's view as they are now. */
static size_t capture(struct folding *folding, const struct cell_access *access, span_set cells,
                      span_set bytes)
{
    const thneed_model *old = &folding->old->model;
    const struct view *source = &old->views.items[access->footprint->view];
    size_t *latest = &folding->latest_snapshot[access->footprint->view];
    if (*latest == NONE || folding->snapshots.items[*latest].moment != NONE) {
        *latest = *APPEND(&folding->scratch, folding->intervals[access->allocation].snapshots) =
            folding->snapshots.count;
        *APPEND(&folding->scratch, folding->snapshots) =
            (struct snapshot){.source = access->footprint->view, .moment = NONE};
        add_weights(folding, source);
    }
    cells_mark(folding->is_captured, cells, true);
    size_t *size = &folding->snapshots.items[*latest].size;
    *size = max_size(*size, source->image.type ? image_packed_size(&source->image) : spans_hull(bytes).end);
    struct view *view = &folding->new->model.views.items[old->views.count + *latest];
    struct allocation *allocation = &folding->new->model.allocations.items[view->allocation];
    view->size = allocation->size = allocation->ranges.items[0].size = *size;
    return old->views.count + *latest;
}

static void redirect_reads(struct folding *folding, size_t index, struct command *command,
                           struct effect *effect)
{
    EACH (access, folding->cells.accesses[index]) {
        if (access->writes.count || access->footprint->is_out_of_bounds ||
            cells_any(folding->is_constant, access->reads, false) ||
            !cells_any(folding->is_computed, access->reads, true))
            continue;
        struct footprint *footprint = effect_footprint(effect, access->footprint->view);
        size_t view = capture(folding, access, access->reads, footprint->reads);
        command_rename_view(command, footprint->view, view, 0);
        const struct view *new = &folding->new->model.views.items[view];
        span_set reads = new->image.type ? spans_of(folding->arena, view_span(new)) : footprint->reads;
        *footprint = (struct footprint){.view = view, .reads = reads};
    }
}

static void add_command(struct folding *folding, struct command command, struct effect effect, bool may_drop,
                        bool is_replacement)
{
    *APPEND(folding->arena, folding->new->model.commands) = command;
    *APPEND(folding->arena, folding->new->effects) = effect;
    *APPEND(&folding->scratch, folding->may_drop) = may_drop;
    *APPEND(&folding->scratch, folding->is_replacement) = is_replacement;
}

static bool can_become_copies(const struct folding *folding, size_t index)
{
    size_t copies = 0;
    EACH (access, folding->cells.accesses[index]) {
        const struct view *view = &folding->old->model.views.items[access->footprint->view];
        size_t written = spans_size(access->footprint->writes);
        if (view->image.type && written &&
            (written != view->size || written != image_packed_size(&view->image)))
            return false;
        copies += access->footprint->writes.count;
    }
    return copies > 0 && copies <= MAX_COPIES;
}

static void add_copies(struct folding *folding, size_t index)
{
    const thneed_model *old = &folding->old->model;
    EACH (access, folding->cells.accesses[index])
        EACH (span, access->footprint->writes) {
            struct box box = view_region(old, access->footprint->view, *span).box;
            struct command copy = {
                .operation = OP_COPY,
                .stage = old->commands.items[index].stage,
                .entry = old->commands.items[index].entry,
                .source = {capture(folding, access, access->writes, access->footprint->writes), box},
                .target = {access->footprint->view, box}};
            add_command(folding, copy, effect_from_arguments(folding->arena, &folding->new->model, &copy),
                        true, true);
        }
}

static void note_writes(struct folding *folding, size_t index, bool is_constant)
{
    EACH (access, folding->cells.accesses[index]) {
        if (is_constant && cells_any(folding->is_captured, access->writes, true))
            end_interval(folding, access->allocation, index);
        cells_mark(folding->is_constant, access->writes, is_constant);
        cells_mark(folding->is_computed, access->writes, is_constant);
    }
}

/* The command and its effect are the new model's own, to be edited. */
static void fold_command(struct folding *folding, size_t index, struct command command, struct effect effect)
{
    bool is_constant = folding->is_constant_command[index] = is_constant_command(folding, index);
    bool is_constant_launch = is_constant && command.operation == OP_LAUNCH;
    /* First, because a launch may read through one view what it has written through another. */
    note_writes(folding, index, is_constant);
    if (!is_constant_launch)
        redirect_reads(folding, index, &command, &effect);
    if (is_constant_launch && can_become_copies(folding, index))
        add_copies(folding, index);
    else
        add_command(folding, command, effect, is_constant, false);
}

static int compare_moments(const void *one, const void *other)
{
    const struct snapshot *a = *(struct snapshot *const *)one, *b = *(struct snapshot *const *)other;
    return a->moment < b->moment ? -1 : a->moment > b->moment;
}

/* Only those that a command still reads. */
static thneed_status fill_weights(const struct optimizer *optimizer, struct folding *folding)
{
    const thneed_model *old = &folding->old->model;
    thneed_model *model = &folding->new->model;
    bool *is_named = NEW(&folding->scratch, bool, model->views.count);
    EACH (effect, folding->new->effects)
        EACH (footprint, effect->footprints)
            is_named[footprint->view] = true;
    struct snapshot **wanted = NEW(&folding->scratch, struct snapshot *, folding->snapshots.count);
    size_t count = 0;
    EACH (snapshot, folding->snapshots) {
        snapshot->moment = min_size(snapshot->moment, old->commands.count);
        if (is_named[old->views.count + INDEX_IN(folding->snapshots, snapshot)])
            wanted[count++] = snapshot;
    }
    qsort(wanted, count, sizeof *wanted, compare_moments);
    TRY(snapshots_take(folding->arena, optimizer->testbed, old, folding->is_constant_command, wanted, count));
    struct allocation *weights = &model->allocations.items[old->allocations.count];
    EACH (snapshot, folding->snapshots)
        if (!bytes_all_equal(snapshot->bytes, 0))
            weights[INDEX_IN(folding->snapshots, snapshot)].ranges.items[0].data = snapshot->bytes;
    return THNEED_OK;
}

static void prepare(struct folding *folding)
{
    struct arena *scratch = &folding->scratch;
    const thneed_model *model = &folding->old->model;
    folding->cells = cells_cut(scratch, folding->old);
    folding->is_constant_command = NEW(scratch, bool, model->commands.count);
    folding->has_other_writers = NEW(scratch, bool, folding->cells.count);
    folding->is_constant = NEW(scratch, bool, folding->cells.count);
    folding->is_computed = NEW(scratch, bool, folding->cells.count);
    folding->is_captured = NEW(scratch, bool, folding->cells.count);
    folding->intervals = NEW(scratch, struct interval, model->allocations.count);
    folding->latest_snapshot = NEW(scratch, size_t, model->views.count);
    for (size_t view = 0; view < model->views.count; view++)
        folding->latest_snapshot[view] = NONE;
    find_writers(folding);
}

/* An entry point may run without the one before it. */
static void forget_computed(struct folding *folding)
{
    for (size_t cell = 0; cell < folding->cells.count; cell++) {
        folding->is_constant[cell] &= !folding->is_computed[cell];
        folding->is_computed[cell] = false;
    }
}

/* Gives how many of the old commands no longer run. */
static size_t rewrite(struct folding *folding)
{
    struct analyzed_model *new = folding->new, editable = *new;
    size_t count = editable.model.commands.count;
    new->model.commands = (__typeof__(new->model.commands)){0};
    new->effects = (__typeof__(new->effects)){0};
    ENUMERATE (i, command, editable.model.commands) {
        if (i > 0 && command->entry != command[-1].entry)
            forget_computed(folding);
        fold_command(folding, i, *command, editable.effects.items[i]);
    }
    struct liveness liveness = liveness_find(&folding->scratch, new, folding->may_drop.items);
    bool *is_dropped = NEW(&folding->scratch, bool, new->model.commands.count);
    for (size_t i = 0; i < new->model.commands.count; i++) {
        is_dropped[i] = !liveness.is_needed[i];
        count -= liveness.is_needed[i] && !folding->is_replacement.items[i];
    }
    analyzed_drop_commands(new, is_dropped);
    return count;
}

size_t fold_constants(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    struct folding folding = {
        .arena = optimizer->arena, .scratch.exhausted = optimizer->arena->exhausted, .new = analyzed};
    struct analyzed_model old = analyzed_copy(&folding.scratch, analyzed);
    folding.old = &old;
    prepare(&folding);
    size_t folded = rewrite(&folding);
    if (folded && fill_weights(optimizer, &folding) != THNEED_OK) {
        explain(optimizer->reporter, "the constant commands cannot run alone: %s", thneed_last_error());
        folded = 0;
    }
    arena_free(&folding.scratch);
    return folded;
}
