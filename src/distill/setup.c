/* Weights and initial state are whatever the app's own commands had left in memory by the first frame. Those
 * commands make a model of their own, which runs once. */
#include "base/messages.h"
#include "distill/draft.h"

#include <stdlib.h>
#include <string.h>

struct setup {
    const struct draft *draft;
    struct arena arena;
    thneed_model model;                          /* its commands in reverse, until they are complete */
    size_t *allocation_of_root, *view_of_object; /* plus one; 0 while nothing needs it */
    LIST(const void *) inputs;
    uint8_t **snapshots;
    uint8_t undefined;
    const replacement_list *replacements;
};

static size_t need_root(struct setup *setup, size_t root)
{
    if (!setup->allocation_of_root[root]) {
        struct allocation *allocation = APPEND(&setup->arena, setup->model.allocations);
        *allocation = setup->draft->trace->objects.allocations.items[root];
        struct range *range = APPEND(&setup->arena, allocation->ranges);
        range->size = allocation->size;
        if (setup->undefined)
            range->data = (struct bytes){
                memset(NEW(&setup->arena, uint8_t, range->size), setup->undefined, range->size), range->size};
        setup->allocation_of_root[root] = setup->model.allocations.count;
    }
    return setup->allocation_of_root[root] - 1;
}

static size_t need_object(struct setup *setup, size_t object)
{
    if (!setup->view_of_object[object]) {
        struct view view = *trace_view(setup->draft->trace, object);
        view.allocation = need_root(setup, view.allocation);
        *APPEND(&setup->arena, setup->model.views) = view;
        setup->view_of_object[object] = setup->model.views.count;
    }
    return setup->view_of_object[object] - 1;
}

static struct bytes bytes_to_write(const struct setup *setup, const struct event *write)
{
    if (setup->replacements)
        EACH (replacement, *setup->replacements)
            if (replacement->write == write)
                return replacement->data;
    return write->data;
}

/* Going backwards, a command is needed if it names memory that a later, needed one does. */
static void add_if_needed(struct setup *setup, const struct event *event)
{
    bool needed = false;
    EACH_VIEW (view, &event->command)
        needed |= setup->allocation_of_root[trace_view(setup->draft->trace, view)->allocation] != 0;
    if (!needed || event->command.operation == OP_READ)
        return;
    struct command command = event->command;
    if (command.operation == OP_LAUNCH)
        command.launch.arguments.items = arena_copy(&setup->arena, command.launch.arguments.items,
                                                    command.launch.arguments.count * sizeof(struct argument));
    for (size_t slot = 0; slot < slot_count(&command); slot++)
        if (slot_view(&command, slot))
            *slot_view(&command, slot) = need_object(setup, *slot_view(&command, slot));
    if (command.operation == OP_WRITE) {
        command.port = setup->inputs.count;
        *APPEND(&setup->arena, setup->inputs) = bytes_to_write(setup, event).data;
        APPEND(&setup->arena, setup->model.inputs);
    }
    *APPEND(&setup->arena, setup->model.commands) = command;
}

static void add_transfers(struct setup *setup, const event_list *transfers)
{
    for (size_t i = transfers->count; i-- > 0;)
        add_if_needed(setup, transfers->items[i]);
}

static void add_snapshot_read(struct setup *setup, size_t index)
{
    const struct snapshot *snapshot = &setup->draft->snapshots.items[index];
    size_t allocation = need_root(setup, snapshot->root), size = snapshot->span.end - snapshot->span.start;
    const struct allocation *root = &setup->model.allocations.items[allocation];
    struct region region = {setup->model.views.count, root->image.type
                                                          ? image_box(&root->image)
                                                          : linear_box(snapshot->span.start, size)};
    *APPEND(&setup->arena, setup->model.views) = (struct view){allocation, 0, root->size, root->image};
    *APPEND(&setup->arena, setup->model.commands) =
        (struct command){OP_READ, .source = region, .port = index};
    setup->snapshots[index] = NEW(&setup->arena, uint8_t, size);
}

static void make_model(struct setup *setup)
{
    const struct draft *draft = setup->draft;
    size_t end = 0;
    EACH (snapshot, draft->snapshots)
        end = max_size(end, snapshot->place + 1);
    index_list *snapshots_at = NEW(&setup->arena, index_list, end);
    EACH (snapshot, draft->snapshots) {
        *APPEND(&setup->arena, snapshots_at[snapshot->place]) = INDEX_IN(draft->snapshots, snapshot);
        APPEND(&setup->arena, setup->model.outputs);
    }
    for (size_t place = end; place-- > 0;) {
        const struct event *operation = draft->trace->operations.items[place];
        add_transfers(setup, &operation->after);
        add_if_needed(setup, operation);
        EACH (index, snapshots_at[place])
            add_snapshot_read(setup, *index);
        add_transfers(setup, &operation->before);
    }
    struct command *commands = setup->model.commands.items;
    for (size_t low = 0, high = setup->model.commands.count; low + 1 < high; low++, high--) {
        struct command swapped = commands[low];
        commands[low] = commands[high - 1];
        commands[high - 1] = swapped;
    }
}

static thneed_status run(struct setup *setup)
{
    thneed_session *session;
    TRY(session_create(setup->draft->context, &setup->model, SUBMIT_PLAIN, &session));
    EACH (input, setup->inputs)
        session->inputs[INDEX_IN(setup->inputs, input)] = *input;
    for (size_t i = 0; i < setup->draft->snapshots.count; i++)
        session->outputs[i] = setup->snapshots[i];
    thneed_status status = thneed_session_run(session);
    thneed_session_destroy(session);
    return status;
}

thneed_status run_setup(const struct draft *draft, uint8_t undefined, const replacement_list *replacements,
                        uint8_t ***initial)
{
    const thneed_model *objects = &draft->trace->objects;
    struct setup setup = {
        draft, {.exhausted = exit_out_of_memory}, .undefined = undefined, .replacements = replacements};
    setup.model = (thneed_model){
        .targets = objects->targets, .programs = objects->programs, .stage_count = 1, .phase_count = 1};
    setup.allocation_of_root = NEW(&setup.arena, size_t, objects->allocations.count);
    setup.view_of_object = NEW(&setup.arena, size_t, objects->views.count);
    setup.snapshots = NEW(&setup.arena, uint8_t *, draft->snapshots.count);
    make_model(&setup);
    thneed_status status = run(&setup);
    *initial = NEW(draft->arena, uint8_t *, draft->model.allocations.count);
    EACH (allocation, draft->model.allocations)
        (*initial)[INDEX_IN(draft->model.allocations, allocation)] =
            NEW(draft->arena, uint8_t, allocation->size);
    EACH (snapshot, draft->snapshots)
        memcpy((*initial)[snapshot->allocation] + snapshot->offset,
               setup.snapshots[INDEX_IN(draft->snapshots, snapshot)],
               snapshot->span.end - snapshot->span.start);
    arena_free(&setup.arena);
    return status == THNEED_OK ? status : FAIL_WITHIN(status, "running the app's set-up");
}

thneed_status take_initial_bytes(struct draft *draft)
{
    uint8_t **initial;
    TRY(run_setup(draft, 0, NULL, &initial));
    EACH (allocation, draft->model.allocations) {
        struct bytes bytes = {initial[INDEX_IN(draft->model.allocations, allocation)], allocation->size};
        *APPEND(draft->arena, allocation->ranges) = (struct range){0, allocation->size, ROLE_STATE, bytes};
    }
    return THNEED_OK;
}
