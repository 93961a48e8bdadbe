#include "base/intervals.h"
#include "base/messages.h"
#include "distill/memory/memory.h"
#include "replay/core/memory.h"
#include "replay/opencl/backend.h"
#include "trial/stepping.h"

#include <string.h>

struct stop {
    const struct snapshot *snapshot;
    size_t commands_left;
};

struct setup {
    const struct trace *trace;
    struct setup_request request;
    struct arena arena;
    thneed_model model;                          /* its commands in reverse, until they are complete */
    size_t *allocation_of_root, *view_of_object; /* plus one; 0 while nothing needs it */
    LIST(const void *) inputs;
    snapshot_list *snapshots_at; /* for each place, what counts of them and is still to be taken */
    size_t place_count;
    LIST(struct stop) stops; /* in reverse */
};

static size_t need_root(struct setup *setup, size_t root)
{
    if (!setup->allocation_of_root[root]) {
        struct allocation *allocation = APPEND(&setup->arena, setup->model.allocations);
        *allocation = setup->trace->objects.allocations.items[root];
        struct range *range = APPEND(&setup->arena, allocation->ranges);
        range->size = allocation->size;
        if (setup->request.undefined)
            range->data = (struct bytes){
                memset(NEW(&setup->arena, uint8_t, range->size), setup->request.undefined, range->size),
                range->size};
        setup->allocation_of_root[root] = setup->model.allocations.count;
    }
    return setup->allocation_of_root[root] - 1;
}

static size_t need_object(struct setup *setup, size_t object)
{
    if (!setup->view_of_object[object]) {
        struct view view = *trace_view(setup->trace, object);
        view.allocation = need_root(setup, view.allocation);
        *APPEND(&setup->arena, setup->model.views) = view;
        setup->view_of_object[object] = setup->model.views.count;
    }
    return setup->view_of_object[object] - 1;
}

static struct bytes bytes_to_write(const struct setup *setup, const struct event *write)
{
    EACH (replacement, setup->request.replacements)
        if (replacement->write == write)
            return replacement->data;
    return write->data;
}

/* Going backwards, a command is needed if it names memory that a later, needed one does. */
static void add_if_needed(struct setup *setup, const struct event *event)
{
    bool needed = false;
    EACH_VIEW (view, &event->command)
        needed |= setup->allocation_of_root[trace_view(setup->trace, view)->allocation] != 0;
    if (!needed || event->command.operation == OP_READ)
        return;
    struct command command = event->command;
    if (command.operation == OP_LAUNCH)
        DETACH(&setup->arena, command.launch.arguments);
    for (size_t operand = 0; operand < operand_count(&command); operand++)
        if (operand_view(&command, operand) != NONE)
            set_operand_view(&command, operand, need_object(setup, operand_view(&command, operand)));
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

/* Adds the bytes of a snapshot that go to this span of its allocation. */
static void add_part(struct setup *setup, struct snapshot snapshot, struct span span)
{
    if (span.start >= span.end)
        return;
    size_t start = snapshot.span.start + span.start - snapshot.offset;
    snapshot.span = (struct span){start, start + span_size(span)};
    snapshot.offset = span.start;
    *APPEND(&setup->arena, setup->snapshots_at[snapshot.place]) = snapshot;
}

/* Leaves out what later snapshots hide. */
static void place_snapshots(struct setup *setup, const struct layout *layout)
{
    EACH (snapshot, layout->snapshots)
        setup->place_count = max_size(setup->place_count, snapshot->place + 1);
    setup->snapshots_at = NEW(&setup->arena, snapshot_list, setup->place_count);
    struct intervals *taken = NEW(&setup->arena, struct intervals, layout->objects.allocations.count);
    interval_list found = {0};
    for (size_t i = layout->snapshots.count; i-- > 0;) {
        struct snapshot snapshot = layout->snapshots.items[i];
        struct span rest = {snapshot.offset, snapshot.offset + span_size(snapshot.span)}, all = rest;
        intervals_find(&setup->arena, &taken[snapshot.allocation], rest, &found);
        EACH (later, found) {
            add_part(setup, snapshot, (struct span){rest.start, later->span.start});
            rest.start = later->span.end;
            all = span_hull(all, later->span);
            intervals_remove(&taken[snapshot.allocation], *later);
        }
        add_part(setup, snapshot, rest);
        intervals_add(&setup->arena, &taken[snapshot.allocation], (struct interval){all, i});
    }
}

/* The snapshot's bytes, if the event wrote them all. */
static const uint8_t *written_bytes(const struct setup *setup, const struct event *event,
                                    const struct snapshot *snapshot)
{
    const thneed_model *objects = &setup->trace->objects;
    if (event->command.operation != OP_WRITE)
        return NULL;
    const struct region *target = &event->command.target;
    struct span span = region_span(objects, target);
    bool is_packed = event->data.size == span_size(span) &&
                     (objects->views.items[target->view].image.type || box_is_linear(&target->box));
    return is_packed && span_contains(span, snapshot->span)
               ? bytes_to_write(setup, event).data + snapshot->span.start - span.start
               : NULL;
}

static bool take_if_known(struct setup *setup, const struct snapshot *snapshot, const struct event *last)
{
    const uint8_t *bytes = last ? written_bytes(setup, last, snapshot) : NULL;
    size_t size = span_size(snapshot->span);
    if (bytes)
        setup->request.take(setup->request.data, snapshot->allocation, snapshot->offset,
                            (struct bytes){bytes, size}, true);
    uint8_t fill[4096];
    for (size_t done = 0; !last && done < size; done += sizeof fill) {
        size_t part = min_size(size - done, sizeof fill);
        setup->request.take(setup->request.data, snapshot->allocation, snapshot->offset + done,
                            (struct bytes){memset(fill, setup->request.undefined, part), part}, false);
    }
    return bytes || !last;
}

static void note_event(const struct setup *setup, const struct event *event, const struct event **last)
{
    if (event->command.operation != OP_READ)
        EACH_VIEW (view, &event->command)
            last[trace_view(setup->trace, view)->allocation] = event;
}

/* Most weights are just what the app uploaded, and most scratch is untouched. Neither needs the device. */
static void take_known_snapshots(struct setup *setup)
{
    const struct trace *trace = setup->trace;
    const struct event **last = NEW(&setup->arena, const struct event *, trace->objects.allocations.count);
    for (size_t place = 0; place < setup->place_count; place++) {
        const struct event *operation = operation_at(trace, place);
        EACH (transfer, operation->before)
            note_event(setup, *transfer, last);
        snapshot_list *snapshots = &setup->snapshots_at[place];
        size_t kept = 0;
        EACH (snapshot, *snapshots)
            if (!take_if_known(setup, snapshot, last[snapshot->root]))
                snapshots->items[kept++] = *snapshot;
        snapshots->count = kept;
        note_event(setup, operation, last);
        EACH (transfer, operation->after)
            note_event(setup, *transfer, last);
    }
}

static void make_model(struct setup *setup)
{
    for (size_t place = setup->place_count; place-- > 0;) {
        const struct event *operation = operation_at(setup->trace, place);
        add_transfers(setup, &operation->after);
        add_if_needed(setup, operation);
        EACH (snapshot, setup->snapshots_at[place]) {
            need_root(setup, snapshot->root);
            *APPEND(&setup->arena, setup->stops) = (struct stop){snapshot, setup->model.commands.count};
        }
        add_transfers(setup, &operation->before);
    }
    struct command *commands = setup->model.commands.items;
    for (size_t low = 0, high = setup->model.commands.count; low + 1 < high; low++, high--) {
        struct command swapped = commands[low];
        commands[low] = commands[high - 1];
        commands[high - 1] = swapped;
    }
}

static thneed_status take_fetched(void *data, const struct fetched *fetched)
{
    const struct setup *setup = data;
    const struct snapshot *snapshot = setup->stops.items[fetched->tag].snapshot;
    struct span shared = span_intersection(snapshot->span, fetched->span);
    setup->request.take(
        setup->request.data, snapshot->allocation, snapshot->offset + shared.start - snapshot->span.start,
        (struct bytes){fetched->bytes + shared.start - fetched->span.start, span_size(shared)}, false);
    return THNEED_OK;
}

static thneed_status enqueue_setup(const struct setup *setup, struct fetcher *fetcher)
{
    for (size_t stop = setup->stops.count, command = 0; stop-- > 0;) {
        while (command < setup->model.commands.count - setup->stops.items[stop].commands_left)
            TRY(session_enqueue_command(fetcher->session, command++));
        const struct snapshot *snapshot = setup->stops.items[stop].snapshot;
        size_t root = setup->allocation_of_root[snapshot->root] - 1;
        for (struct span rest = movable_span(&setup->model, root, snapshot->span); rest.start < rest.end;) {
            struct span part = first_fetch(&setup->model.allocations.items[root], rest);
            TRY(fetch(fetcher, stop, root, part));
            rest.start = part.end;
        }
    }
    return THNEED_OK;
}

static thneed_status run(struct setup *setup, struct context *context)
{
    thneed_session *session;
    TRY(session_create(context, &setup->model, SUBMIT_PLAIN, &session));
    EACH (input, setup->inputs)
        session->inputs[INDEX_IN(setup->inputs, input)] = *input;
    struct fetcher fetcher = {session, take_fetched, .data = setup};
    thneed_status status = fetcher_end(&fetcher, enqueue_setup(setup, &fetcher));
    thneed_session_destroy(session);
    return status;
}

thneed_status run_setup(struct context *context, const struct layout *layout, struct setup_request request)
{
    const thneed_model *objects = &layout->frames->trace->objects;
    struct setup setup = {layout->frames->trace, request, .arena = {.exhausted = exit_out_of_memory}};
    setup.model = (thneed_model){
        .targets = objects->targets, .programs = objects->programs, .stage_count = 1, .phase_count = 1};
    setup.allocation_of_root = NEW(&setup.arena, size_t, objects->allocations.count);
    setup.view_of_object = NEW(&setup.arena, size_t, objects->views.count);
    place_snapshots(&setup, layout);
    take_known_snapshots(&setup);
    make_model(&setup);
    thneed_status status = setup.stops.count ? run(&setup, context) : THNEED_OK;
    arena_free(&setup.arena);
    return status == THNEED_OK ? status : FAIL_WITHIN(status, "running the app's set-up");
}
