/* Runs once what depends on no input and no state.
 *
 * A cell is constant at some point of the frame if it has the same bytes there in every frame, and a command
 * is constant if it reads and leaves only such cells. Readers of constant results are given snapshots of
 * them, as weights. Where a result has to be in its old place, as for an update in place, a copy from the
 * snapshot replaces the launch. The constant commands that are then unneeded go. */
#include "analysis/dataflow/liveness.h"
#include "optimize/dataflow/snapshots.h"

#include <stdlib.h>

enum { MAX_COPIES = 4 }; /* in place of one launch */

/* Of an allocation, between two constant commands that write bytes which a snapshot needs. All snapshots of
 * an era are taken at its end. */
struct era {
    index_list snapshots;
};

struct folder {
    struct arena *arena, scratch;
    const struct version *old;
    struct cells cells;
    bool *is_constant_command;

    /* For each cell. The last three follow the frame. */
    bool *has_other_writers; /* more than one command, the caller, or a rotation */
    bool *is_constant, *is_computed, *is_captured;

    struct era *eras;                /* the present one of each allocation */
    size_t *latest_snapshot;         /* for each old view */
    LIST(struct snapshot) snapshots; /* each has a new allocation and a new view, in this order */

    struct version *new;
    LIST(bool) may_drop, is_replacement; /* for each new command */
};

static void find_writers(struct folder *folder)
{
    const struct cells *cells = &folder->cells;
    const thneed_model *model = &folder->old->model;
    for (size_t cell = 0; cell < cells->count; cell++)
        folder->is_constant[cell] = cells->items[cell].role != ROLE_STATE;
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            cells_mark(folder->is_constant, spans_of(&folder->scratch, cells->of_allocation[*member]), false);
    for (size_t cell = 0; cell < cells->count; cell++)
        folder->has_other_writers[cell] = !folder->is_constant[cell];
    for (size_t command = 0; command < model->commands.count; command++)
        EACH (touch, cells->touches[command])
            EACH_CELL (cell, touch->writes) {
                folder->has_other_writers[cell] |= !folder->is_constant[cell];
                folder->is_constant[cell] = false;
            }
}

/* A cell that it need not write is constant afterwards if it was before, or if nothing else changes it. */
static bool leaves_constants(struct folder *folder, const struct touch *touch)
{
    span_set uncertain = spans_without(&folder->scratch, touch->writes, touch->overwrites);
    EACH_CELL (cell, uncertain)
        if (!folder->is_constant[cell] && folder->has_other_writers[cell])
            return false;
    return true;
}

static bool is_constant_command(struct folder *folder, size_t index)
{
    const struct command *command = &folder->old->model.commands.items[index];
    if (command->operation == OP_WRITE || command->operation == OP_READ || command->phase ||
        folder->old->effects.items[index].is_pinned)
        return false;
    if (command->operation == OP_LAUNCH)
        EACH (argument, command->launch.arguments)
            if (argument->kind == ARGUMENT_INPUT)
                return false;
    EACH (touch, folder->cells.touches[index])
        if (cells_any(folder->is_constant, touch->reads, false) || !leaves_constants(folder, touch) ||
            (touch->footprint->strays && touch->writes.count))
            return false;
    return true;
}

static void end_era(struct folder *folder, size_t allocation, size_t moment)
{
    EACH (snapshot, folder->eras[allocation].snapshots)
        folder->snapshots.items[*snapshot].moment = moment;
    folder->eras[allocation].snapshots.count = 0;
    cells_mark(folder->is_captured, spans_of(&folder->scratch, folder->cells.of_allocation[allocation]),
               false);
}

/* A 2D image over a buffer becomes an image of its own, which no device has to emulate. */
static void add_weights(struct folder *folder, const struct view *source)
{
    thneed_model *model = &folder->new->model;
    enum access access = model->allocations.items[source->allocation].access;
    struct image_layout image = source->image;
    image.row_pitch = 0;
    *APPEND(folder->arena, model->views) =
        (struct view){.allocation = model->allocations.count, .image = image};
    struct allocation *allocation = APPEND(folder->arena, model->allocations);
    allocation->access = access == ACCESS_WRITE ? ACCESS_READ : access;
    if (image.type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        allocation->image = image;
    APPEND(folder->arena, allocation->ranges)->role = ROLE_WEIGHTS;
}

/* Gives a new view that holds these bytes of the touch's view as they are now. */
static size_t capture(struct folder *folder, const struct touch *touch, span_set cells, span_set bytes)
{
    const thneed_model *old = &folder->old->model;
    const struct view *source = &old->views.items[touch->footprint->view];
    size_t *latest = &folder->latest_snapshot[touch->footprint->view];
    if (*latest == NONE || folder->snapshots.items[*latest].moment != NONE) {
        *latest = *APPEND(&folder->scratch, folder->eras[touch->allocation].snapshots) =
            folder->snapshots.count;
        *APPEND(&folder->scratch, folder->snapshots) =
            (struct snapshot){.source = touch->footprint->view, .moment = NONE};
        add_weights(folder, source);
    }
    cells_mark(folder->is_captured, cells, true);
    struct box pixels = image_box(&source->image);
    size_t *size = &folder->snapshots.items[*latest].size;
    *size = max_size(*size, source->image.type ? box_size(&pixels, &source->image) : spans_hull(bytes).end);
    struct view *view = &folder->new->model.views.items[old->views.count + *latest];
    struct allocation *allocation = &folder->new->model.allocations.items[view->allocation];
    view->size = allocation->size = allocation->ranges.items[0].size = *size;
    return old->views.count + *latest;
}

static void redirect_reads(struct folder *folder, size_t index, struct command *command,
                           struct effect *effect)
{
    EACH (touch, folder->cells.touches[index]) {
        if (touch->writes.count || touch->footprint->strays ||
            cells_any(folder->is_constant, touch->reads, false) ||
            !cells_any(folder->is_computed, touch->reads, true))
            continue;
        struct footprint *footprint = effect_footprint(effect, touch->footprint->view);
        size_t view = capture(folder, touch, touch->reads, footprint->reads);
        command_rename_view(command, footprint->view, view, 0);
        const struct view *new = &folder->new->model.views.items[view];
        span_set reads = new->image.type ? spans_of(folder->arena, view_span(new)) : footprint->reads;
        *footprint = (struct footprint){.view = view, .reads = reads};
    }
}

static void add_command(struct folder *folder, struct command command, struct effect effect, bool may_drop,
                        bool is_replacement)
{
    *APPEND(folder->arena, folder->new->model.commands) = command;
    *APPEND(folder->arena, folder->new->effects) = effect;
    *APPEND(&folder->scratch, folder->may_drop) = may_drop;
    *APPEND(&folder->scratch, folder->is_replacement) = is_replacement;
}

static bool can_become_copies(const struct folder *folder, size_t index)
{
    size_t copies = 0;
    EACH (touch, folder->cells.touches[index]) {
        const struct view *view = &folder->old->model.views.items[touch->footprint->view];
        struct box pixels = image_box(&view->image);
        size_t written = spans_size(touch->footprint->writes);
        if (view->image.type && written &&
            (written != view->size || written != box_size(&pixels, &view->image)))
            return false;
        copies += touch->footprint->writes.count;
    }
    return copies > 0 && copies <= MAX_COPIES;
}

static void add_copies(struct folder *folder, size_t index)
{
    const thneed_model *old = &folder->old->model;
    EACH (touch, folder->cells.touches[index])
        EACH (span, touch->footprint->writes) {
            const struct image_layout *image = &old->views.items[touch->footprint->view].image;
            struct box box =
                image->type ? image_box(image) : linear_box(span->start, span->end - span->start);
            struct command copy = {
                .operation = OP_COPY,
                .stage = old->commands.items[index].stage,
                .source = {capture(folder, touch, touch->writes, touch->footprint->writes), box},
                .target = {touch->footprint->view, box}};
            add_command(folder, copy, effect_from_arguments(folder->arena, &folder->new->model, &copy), true,
                        true);
        }
}

static void note_writes(struct folder *folder, size_t index, bool is_constant)
{
    EACH (touch, folder->cells.touches[index]) {
        if (is_constant && cells_any(folder->is_captured, touch->writes, true))
            end_era(folder, touch->allocation, index);
        cells_mark(folder->is_constant, touch->writes, is_constant);
        cells_mark(folder->is_computed, touch->writes, is_constant);
    }
}

/* The command and its effect are the new version's own, to be edited. */
static void fold_command(struct folder *folder, size_t index, struct command command, struct effect effect)
{
    bool is_constant = folder->is_constant_command[index] = is_constant_command(folder, index);
    bool is_constant_launch = is_constant && command.operation == OP_LAUNCH;
    /* First, because a launch may read through one view what it has written through another. */
    note_writes(folder, index, is_constant);
    if (!is_constant_launch)
        redirect_reads(folder, index, &command, &effect);
    if (is_constant_launch && can_become_copies(folder, index))
        add_copies(folder, index);
    else
        add_command(folder, command, effect, is_constant, false);
}

static int compare_moments(const void *one, const void *other)
{
    const struct snapshot *a = *(struct snapshot *const *)one, *b = *(struct snapshot *const *)other;
    return a->moment < b->moment ? -1 : a->moment > b->moment;
}

/* Only those that a command still reads. */
static thneed_status fill_weights(struct optimizer *optimizer, struct folder *folder)
{
    const thneed_model *old = &folder->old->model;
    thneed_model *model = &folder->new->model;
    bool *is_named = NEW(&folder->scratch, bool, model->views.count);
    EACH (effect, folder->new->effects)
        EACH (footprint, effect->footprints)
            is_named[footprint->view] = true;
    struct snapshot **wanted = NEW(&folder->scratch, struct snapshot *, folder->snapshots.count);
    size_t count = 0;
    EACH (snapshot, folder->snapshots) {
        snapshot->moment = min_size(snapshot->moment, old->commands.count);
        if (is_named[old->views.count + INDEX_IN(folder->snapshots, snapshot)])
            wanted[count++] = snapshot;
    }
    qsort(wanted, count, sizeof *wanted, compare_moments);
    TRY(snapshots_take(optimizer, old, folder->is_constant_command, wanted, count));
    struct allocation *weights = &model->allocations.items[old->allocations.count];
    EACH (snapshot, folder->snapshots)
        if (!bytes_all_equal(snapshot->bytes, 0))
            weights[INDEX_IN(folder->snapshots, snapshot)].ranges.items[0].data = snapshot->bytes;
    return THNEED_OK;
}

static void prepare(struct folder *folder)
{
    struct arena *scratch = &folder->scratch;
    const thneed_model *model = &folder->old->model;
    folder->cells = cells_cut(scratch, folder->old);
    folder->is_constant_command = NEW(scratch, bool, model->commands.count);
    folder->has_other_writers = NEW(scratch, bool, folder->cells.count);
    folder->is_constant = NEW(scratch, bool, folder->cells.count);
    folder->is_computed = NEW(scratch, bool, folder->cells.count);
    folder->is_captured = NEW(scratch, bool, folder->cells.count);
    folder->eras = NEW(scratch, struct era, model->allocations.count);
    folder->latest_snapshot = NEW(scratch, size_t, model->views.count);
    for (size_t view = 0; view < model->views.count; view++)
        folder->latest_snapshot[view] = NONE;
    find_writers(folder);
}

/* Gives how many of the old commands no longer run. */
static size_t rewrite(struct folder *folder)
{
    struct version *new = folder->new, editable = *new;
    size_t count = editable.model.commands.count;
    new->model.commands = (__typeof__(new->model.commands)){0};
    new->effects = (__typeof__(new->effects)){0};
    for (size_t i = 0; i < count; i++)
        fold_command(folder, i, editable.model.commands.items[i], editable.effects.items[i]);
    struct liveness liveness = liveness_find(&folder->scratch, new, folder->may_drop.items);
    bool *is_dropped = NEW(&folder->scratch, bool, new->model.commands.count);
    for (size_t i = 0; i < new->model.commands.count; i++) {
        is_dropped[i] = !liveness.is_needed[i];
        count -= liveness.is_needed[i] && !folder->is_replacement.items[i];
    }
    version_drop_commands(new, is_dropped);
    return count;
}

size_t fold_constants(struct optimizer *optimizer, struct version *version)
{
    struct folder folder = {
        .arena = optimizer->arena, .scratch.exhausted = optimizer->arena->exhausted, .new = version};
    struct version old = version_copy(&folder.scratch, version);
    folder.old = &old;
    prepare(&folder);
    size_t folded = rewrite(&folder);
    if (folded && fill_weights(optimizer, &folder) != THNEED_OK) {
        explain(optimizer, "the constant commands cannot run alone: %s", thneed_last_error());
        folded = 0;
    }
    arena_free(&folder.scratch);
    return folded;
}
