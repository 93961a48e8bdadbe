/* Commands run as they are enqueued, so there is never anything to wait for. */
#include "replay/cpu/backend.h"

#include "replay/core/memory.h"
#include "replay/core/ports.h"
#include "replay/cpu/session.h"

#include <stdlib.h>

static struct cpu_session *cpu_session(const thneed_session *core)
{
    return (struct cpu_session *)core;
}

static thneed_status allocate(thneed_session *core)
{
    struct cpu_session *session = cpu_session(core);
    const struct routine_table *table = session->table = session->code.tables;
    session->table_frame = NONE;
    if (!session->shared_scratch.start)
        TRY(mapping_create(max_size(table[TABLE_FAST].pool_size, table[TABLE_PLAIN].pool_size),
                           &session->shared_scratch));
    ENUMERATE (index, allocation, core->model->allocations)
        if (table->places[index] == NONE && !session->mappings[index].start)
            TRY_WITHIN(mapping_create_for(core->model, allocation, &session->mappings[index]),
                       "allocation %zu (%zu bytes)", index, allocation->size);
    return THNEED_OK;
}

static void release(thneed_session *core, bool all)
{
    struct cpu_session *session = cpu_session(core);
    mapping_destroy(&session->shared_scratch);
    for (size_t i = 0; session->mappings && i < core->model->allocations.count; i++)
        if (all || session_is_working_memory(core, i))
            mapping_destroy(&session->mappings[i]);
}

static void close_session(thneed_session *core)
{
    pool_destroy(cpu_session(core)->pool);
    code_unload(&cpu_session(core)->code);
}

static uint8_t *allocation_memory(const thneed_session *core, size_t allocation)
{
    const struct cpu_session *session = cpu_session(core);
    size_t place = session->table->places[allocation];
    return place != NONE
               ? session->shared_scratch.bytes + place
               : session
                     ->mappings[session_memory_owner(core, allocation, session_memory_turn(core, allocation))]
                     .bytes;
}

static uint8_t *view_memory(const thneed_session *core, size_t index)
{
    const struct view *view = &core->model->views.items[index];
    return allocation_memory(core, view->allocation) + view->offset;
}

static struct rows rows_of(const thneed_session *core, const struct region *region)
{
    return rows_of_box(view_memory(core, region->view), &core->model->views.items[region->view].image,
                       &region->box);
}

static struct rows rows_at(const thneed_session *core, struct location location)
{
    return location.is_view
               ? rows_of(core, &(struct region){location.index, location.box})
               : rows_of_box(allocation_memory(core, location.index),
                             &core->model->allocations.items[location.index].image, &location.box);
}

static thneed_status fail_for_hidden_tensors(const struct cpu_session *session)
{
    return FAIL(THNEED_ERROR_UNSUPPORTED, "the launches' tensors cannot be read: %s",
                session->code.tables[TABLE_PLAIN].commands ? "the observer was set after the frame had begun"
                                                           : "compile the model without --strip for that");
}

static thneed_status read_location(thneed_session *core, struct location from, void *bytes, bool waits)
{
    (void)waits;
    if (core->observed && cpu_session(core)->table != &cpu_session(core)->code.tables[TABLE_PLAIN])
        return fail_for_hidden_tensors(cpu_session(core));
    struct rows rows = rows_at(core, from);
    if (bytes)
        rows_copy(rows_packed(bytes, rows), rows);
    return THNEED_OK;
}

static thneed_status write_location(thneed_session *core, struct location to, const void *bytes, bool waits)
{
    (void)waits;
    struct rows rows = rows_at(core, to);
    rows_copy(rows, rows_packed(bytes, rows));
    return THNEED_OK;
}

static void run_step(struct cpu_session *session, const struct routine_step *step,
                     const struct launch *launch)
{
    struct routine_call call = {.arguments = session->arguments};
    for (size_t axis = 0; axis < launch->dimensions; axis++) {
        call.offset[axis] = launch->offset[axis];
        call.global[axis] = launch->global[axis];
    }
    for (size_t index = 0; !span_size(step->arguments) && index < launch->arguments.count; index++) {
        const struct argument *argument = &launch->arguments.items[index];
        call.arguments[index] = argument->kind == ARGUMENT_VIEW ? view_memory(&session->core, argument->view)
                                : argument->kind == ARGUMENT_INPUT
                                    ? session_input(&session->core, argument->input)
                                : argument->kind == ARGUMENT_SCALAR ? argument->scalar.data
                                                                    : NULL;
    }
    for (size_t index = 0; index < span_size(step->arguments); index++) {
        struct routine_argument argument = session->table->arguments[step->arguments.start + index];
        const uint8_t *start = argument.memory == IN_POOL ? session->shared_scratch.bytes
                               : argument.memory == IN_CONSTANTS
                                   ? session->constants
                                   : allocation_memory(&session->core, argument.memory);
        call.arguments[index] = start + (ptrdiff_t)argument.offset;
    }
    pool_run(session->pool, step->routine, &call);
}

/* The tables differ in scratch memory alone, so each frame may take either. */
static thneed_status choose_table(struct cpu_session *session)
{
    const thneed_session *core = &session->core;
    const struct routine_table *plain = &session->code.tables[TABLE_PLAIN];
    if (core->is_watched && !plain->commands)
        return fail_for_hidden_tensors(session);
    session->table =
        (core->is_watched || core->observer) && plain->commands ? plain : &session->code.tables[TABLE_FAST];
    session->table_frame = core->frame;
    return THNEED_OK;
}

static thneed_status enqueue(thneed_session *core, size_t index, const struct command *command)
{
    const struct region *source = &command->source, *target = &command->target;
    struct cpu_session *session = cpu_session(core);
    if (session->table_frame != core->frame)
        TRY(choose_table(session));
    struct span steps = session->table->commands[index].steps;
    switch (command->operation) {
    case OP_LAUNCH:
        for (size_t i = steps.start; i < steps.end; i++)
            run_step(session, &session->table->steps[i], &command->launch);
        return THNEED_OK;
    case OP_WRITE:
        return write_location(core, (struct location){true, target->view, target->box},
                              session_input(core, command->port), true);
    case OP_READ:
        TRY(read_location(core, (struct location){true, source->view, source->box},
                          core->outputs[command->port], true));
        return read_location(core, (struct location){true, source->view, source->box},
                             core->looped_outputs[command->port], true);
    case OP_COPY:
        rows_copy(rows_of(core, target), rows_of(core, source));
        return THNEED_OK;
    default:
        rows_fill(rows_of(core, target), &core->model->views.items[target->view].image, command->pattern);
        return THNEED_OK;
    }
}

static thneed_status succeed(thneed_session *core)
{
    (void)core;
    return THNEED_OK;
}

static void drain(thneed_session *core)
{
    (void)core;
}

static void describe(const thneed_session *core, struct device_facts *facts)
{
    *facts = (struct device_facts){*core->device, .shares_host_memory = true};
}

static const struct backend cpu_backend = {
    .allocate = allocate,
    .release = release,
    .close = close_session,
    .hold = succeed,
    .enqueue = enqueue,
    .wait = succeed,
    .drain = drain,
    .read = read_location,
    .write = write_location,
    .describe = describe,
};

const struct compiled_command *cpu_compiled_commands(const thneed_session *session)
{
    return cpu_session(session)->code.tables[TABLE_FAST].commands;
}

static thneed_status set_up(struct cpu_session *session, const struct machine_code *code)
{
    thneed_session *core = &session->core;
    TRY(session_start(core));
    TRY(code_load(code->code, &session->code));
    session->constants = code->constants.data;
    size_t most_arguments = 0, scratch_size = 0;
    for (const struct routine_table *table = session->code.tables;
         table < session->code.tables + TABLE_KIND_COUNT; table++) {
        most_arguments = max_size(most_arguments, table->most_arguments);
        for (size_t i = 0; i < table->step_count; i++)
            scratch_size = max_size(scratch_size, table->steps[i].routine->scratch_size);
    }
    session->arguments = NEW(&core->arena, const void *, most_arguments);
    session->mappings = NEW(&core->arena, struct mapping, core->model->allocations.count);
    if (!session->arguments || !session->mappings)
        return FAIL_MEMORY();
    TRY(pool_create(core->options.threads, scratch_size, &session->pool));
    return session_reset(core);
}

thneed_status cpu_session_open(const thneed_model *model, const thneed_session_options *options,
                               thneed_session **opened)
{
    const struct machine_code *code = cpu_find_code(model);
    if (!code)
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "the model has no machine code for this CPU: thneed compile --target cpu adds it");
    struct cpu_session *session = calloc(1, sizeof *session);
    if (!session)
        return FAIL_MEMORY();
    session->target = cpu_target(code->set);

    session->core.model = model;
    session->core.options = *options;
    session->core.backend = &cpu_backend;
    session->core.device = &session->target;
    thneed_status status = set_up(session, code);
    if (status == THNEED_ERROR_MEMORY)
        explain_memory_failure(model, NULL, options);
    session->core.reports_memory = true;
    if (status == THNEED_OK)
        *opened = &session->core;
    else
        thneed_session_destroy(&session->core);
    return status;
}
