#include "analysis/dataflow/dataflow.h"
#include "analysis/launches/launches.h"
#include "analysis/launches/shadow.h"
#include "base/clock.h"
#include "distill/prove/prove.h"
#include "graph/edit.h"

/* A preview is our own read, and must not count as a use of what memory held before. */
static struct analyzed_model without_previews(struct arena *arena, const struct assembly *assembly)
{
    const struct candidates *candidates = assembly->plan.candidates;
    struct analyzed_model analyzed = {.model = model_copy(arena, &assembly->model)};
    thneed_model *model = &analyzed.model;
    model->commands.count = 0;
    EACH (command, assembly->model.commands)
        if (command->operation != OP_READ || !is_preview(&candidates->outputs.items[command->port])) {
            *APPEND(arena, model->commands) = *command;
            *APPEND(arena, analyzed.effects) = effect_from_arguments(arena, model, command);
        }
    /* State would count as live whatever the code does. */
    EACH (allocation, model->allocations)
        EACH (range, allocation->ranges)
            range->role = ROLE_SCRATCH;
    return analyzed;
}

static uint64_t hash_with_view_sizes(const thneed_model *model, const struct command *launch)
{
    uint64_t hash = launch_shape_hash(model, &launch->launch);
    EACH_VIEW (view, launch)
        hash = hash_number(hash, model->views.items[view].size);
    return hash;
}

/* For a launch that differs from the traced one only in the memory that it is given. */
static bool copy_effect(struct effect *effect, const struct effect *traced)
{
    if (effect->footprints.count != traced->footprints.count)
        return false;
    ENUMERATE (index, footprint, effect->footprints) {
        size_t view = footprint->view;
        *footprint = traced->footprints.items[index];
        footprint->view = view;
    }
    effect->is_traced = traced->is_traced;
    return true;
}

/* A launch whose tracer fails keeps the effect that its arguments allow. */
static void trace_launch(struct arena *arena, struct tracer_bench *bench, const thneed_model *model,
                         const struct kernel *kernel, const struct launch *launch, struct effect *effect)
{
    struct arena scratch = {.exhausted = arena->exhausted};
    struct effect traced = *effect;
    DETACH(&scratch, traced.footprints);
    if (run_tracer(&scratch, bench, model, kernel, launch, &traced) == THNEED_OK) {
        copy_effect(effect, &traced);
        EACH (footprint, effect->footprints) {
            DETACH(arena, footprint->reads);
            DETACH(arena, footprint->writes);
            DETACH(arena, footprint->overwrites);
        }
    }
    arena_free(&scratch);
}

static void trace_all(struct arena *arena, struct context *context, struct kernel_cache *kernels,
                      struct analyzed_model *analyzed)
{
    const thneed_model *model = &analyzed->model;
    struct tracer_bench bench;
    if (tracer_bench_open(context, &bench) != THNEED_OK)
        return;
    double deadline = clock_seconds() + TRACING_SECONDS;
    struct table by_shape = {0};
    ENUMERATE (index, command, model->commands) {
        if (command->operation != OP_LAUNCH || command->varying.count || clock_seconds() > deadline)
            continue;
        uint64_t shape = hash_with_view_sizes(model, command);
        size_t alike = table_get(&by_shape, shape);
        if (alike != NONE && copy_effect(&analyzed->effects.items[index], &analyzed->effects.items[alike]))
            continue;
        table_set(&by_shape, arena, shape, index);
        const struct kernel *kernel = read_kernel(kernels, model, &command->launch);
        if (kernel)
            trace_launch(arena, &bench, model, kernel, &command->launch, &analyzed->effects.items[index]);
    }
    tracer_bench_close(&bench);
}

static span_set flagged_bytes(struct arena *arena, const struct cells *cells, size_t allocation,
                              const bool *flags)
{
    span_set bytes = {0};
    struct span own = cells->of_allocation[allocation];
    for (size_t cell = own.start, offset = 0; cell < own.end; offset += cells->items[cell++].size)
        if (flags[cell])
            spans_extend(arena, &bytes, (struct span){offset, offset + cells->items[cell].size});
    return bytes;
}

static void describe_memory(struct arena *arena, const struct liveness *liveness, struct proof *proof)
{
    const struct cells *cells = &liveness->cells;
    const thneed_model *model = &cells->analyzed->model;
    bool *may_be_written = NEW(arena, bool, cells->count), *has_store = NEW(arena, bool, cells->count);
    ENUMERATE (command, effect, cells->analyzed->effects)
        EACH (access, cells->accesses[command]) {
            cells_mark(may_be_written, access->writes, true);
            if ((effect->is_traced && !access->footprint->is_out_of_bounds) ||
                model->commands.items[command].operation != OP_LAUNCH)
                cells_mark(has_store, access->writes, true);
        }
    proof->memory = NEW(arena, struct memory_proof, model->allocations.count);
    for (size_t i = 0; i < model->allocations.count; i++)
        proof->memory[i] = (struct memory_proof){flagged_bytes(arena, cells, i, liveness->at_start),
                                                 flagged_bytes(arena, cells, i, may_be_written),
                                                 flagged_bytes(arena, cells, i, has_store)};
}

/* The position of the first launch after the upload that has a store into its bytes, or NONE. */
static size_t find_first_store(const struct cells *cells, const size_t *positions, size_t upload,
                               bool *is_uploaded)
{
    const struct cell_access *own = &cells->accesses[upload].items[0];
    size_t position = NONE;
    cells_mark(is_uploaded, own->writes, true);
    for (size_t later = upload + 1; later < cells->analyzed->effects.count && position == NONE; later++)
        EACH (access, cells->accesses[later])
            if (access->allocation == own->allocation && cells->analyzed->effects.items[later].is_traced &&
                !access->footprint->is_out_of_bounds && cells_any(is_uploaded, access->writes, true))
                position = positions[later];
    cells_mark(is_uploaded, own->writes, false);
    return position;
}

/* Each candidate has the port of its own index. */
static void describe_uploads(struct arena *arena, const struct analyzed_model *analyzed, struct proof *proof)
{
    const thneed_model *model = &analyzed->model;
    bool *is_upload = NEW(arena, bool, model->commands.count);
    size_t *positions = NEW(arena, size_t, model->commands.count), operations = 0;
    ENUMERATE (index, command, model->commands) {
        is_upload[index] = command->operation == OP_WRITE;
        operations += !is_upload[index] && command->operation != OP_READ && command->phase <= 1;
        positions[index] = operations - 1;
    }
    struct liveness liveness = liveness_find(arena, analyzed, is_upload);
    bool *is_uploaded = NEW(arena, bool, liveness.cells.count);
    proof->uploads = NEW(arena, struct upload_proof, model->inputs.count);
    for (size_t i = 0; i < model->inputs.count; i++)
        proof->uploads[i].first_store = NONE;
    ENUMERATE (index, command, model->commands)
        if (is_upload[index]) {
            struct upload_proof *upload = &proof->uploads[command->port];
            upload->may_be_used |= liveness.is_needed[index];
            if (upload->first_store == NONE)
                upload->first_store = find_first_store(&liveness.cells, positions, index, is_uploaded);
        }
}

struct proof prove_from_code(struct arena *arena, struct context *context, struct kernel_cache *kernels,
                             const struct assembly *assembly, struct notes *notes)
{
    struct analyzed_model analyzed = without_previews(arena, assembly);
    if (kernels)
        trace_all(arena, context, kernels, &analyzed);
    struct proof proof = {0};
    struct liveness liveness = liveness_find(arena, &analyzed, NULL);
    describe_memory(arena, &liveness, &proof);
    describe_uploads(arena, &analyzed, &proof);
    size_t untraced = 0;
    ENUMERATE (index, command, analyzed.model.commands)
        untraced += command->operation == OP_LAUNCH && command->phase <= 1 && !command->varying.count &&
                    !analyzed.effects.items[index].is_traced;
    if (kernels && front_end_problem(kernels->arena, &kernels->front_end))
        add_remark(notes,
                   "%s. It is needed to prove that memory is scratch, so all that changes "
                   "counts as state",
                   kernels->front_end.problem);
    else if (untraced)
        add_remark(notes, "%zu launch%s cannot be analyzed, so what changes there counts as state", untraced,
                   untraced == 1 ? "" : "es");
    return proof;
}

const bool *find_written_roots(struct arena *arena, struct kernel_cache *kernels, const struct frames *frames)
{
    const thneed_model *objects = &frames->trace->objects;
    bool *is_written = NEW(arena, bool, objects->allocations.count);
    for (size_t position = 0; position < frames->length; position++) {
        const struct command *operation = sample_operation(frames, position);
        const struct kernel *kernel =
            operation->operation == OP_LAUNCH ? read_kernel(kernels, objects, &operation->launch) : NULL;
        for (size_t i = 0; kernel && i < kernel->parameters.count; i++)
            if (kernel->parameters.items[i].is_written && operand_view(operation, i) != NONE)
                is_written[view_in_frame(frames, frames->count - 1, position, i)->allocation] = true;
    }
    return is_written;
}
