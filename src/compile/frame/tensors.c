/* Follows each element through the app's memory, from the statement that stores it to whatever may load it.
 */
#include "compile/frame/passes.h"

/* All that a batch stores in one allocation. Results that one load takes from are joined. */
struct result {
    size_t joined; /* to this other one, or itself */
    struct span span;
    bool is_seen; /* by more than statements, or beside elements that no statement has stored */
    size_t tensor;
};

struct use {
    struct memory_access *access;
    size_t result;
};

struct tracer {
    struct frame *frame;
    const thneed_model *model;
    LIST(struct result) results; /* the first, which is seen, stands for all else */
    LIST(struct use) uses;
    uint32_t **owners;   /* for each allocation that has any, each element's result */
    bool *runs_straight; /* for each allocation: all commands that name it run in the same frames */
};

static struct result *root_of(const struct tracer *tracer, size_t result)
{
    while (tracer->results.items[result].joined != result)
        result = tracer->results.items[result].joined;
    return &tracer->results.items[result];
}

static void join_results(const struct tracer *tracer, size_t one, size_t other)
{
    struct result *a = root_of(tracer, one), *b = root_of(tracer, other);
    if (a->is_seen || b->is_seen) {
        a->is_seen = b->is_seen = true;
    } else {
        a->span = span_hull(a->span, b->span);
        b->joined = a->joined;
    }
}

/* Goes through the elements that an access may reach, a row at a time. */
struct sweep {
    struct reach reach;
    size_t row, row_count;
};

static struct sweep begin_sweep(const struct statement *statement, const struct memory_access *access)
{
    struct sweep sweep = {find_reach(statement, access, 0), .row_count = 1};
    for (size_t i = 1; i < sweep.reach.count; i++)
        sweep.row_count *= sweep.reach.dimensions[i].extent;
    return sweep;
}

static int64_t row_start(const struct sweep *sweep)
{
    int64_t place = sweep->reach.base;
    for (size_t i = 1, rest = sweep->row; i < sweep->reach.count; rest /= sweep->reach.dimensions[i++].extent)
        place += (int64_t)(rest % sweep->reach.dimensions[i].extent) * sweep->reach.dimensions[i].step;
    return place;
}

#define EACH_PLACE(place, statement, access)                                                                 \
    for (struct sweep sweep = begin_sweep(statement, access); sweep.row < sweep.row_count; sweep.row++)      \
        for (int64_t place = row_start(&sweep), left = (int64_t)max_size(sweep.reach.dimensions->extent, 1); \
             left--; place += sweep.reach.dimensions->step)

static void note_load(struct tracer *tracer, const struct statement *statement, struct memory_access *load)
{
    const uint32_t *owners = tracer->owners[load->memory];
    size_t last = NONE;
    if (!owners)
        return;
    EACH_PLACE(place, statement, load)
    {
        if (last != NONE && owners[place] != last)
            join_results(tracer, last, owners[place]);
        last = owners[place];
    }
    *APPEND(&memory, tracer->uses) = (struct use){load, last};
}

static void note_write(struct tracer *tracer, size_t allocation, struct span span)
{
    struct tensor *tensor = &tracer->frame->tensors.items[allocation];
    if (!tensor->written.count || !span_contains(LAST(tensor->written), span))
        *APPEND(&memory, tensor->written) = span;
}

static void note_store(struct tracer *tracer, const struct statement *statement, struct memory_access *store,
                       size_t result)
{
    const struct allocation *allocation = &tracer->model->allocations.items[store->memory];
    struct interval range = form_range(statement, store, &store->place);
    struct span span = {(size_t)range.least, (size_t)range.most + 1};
    struct result *own = &tracer->results.items[result];
    uint32_t **owners = &tracer->owners[store->memory];
    *owners = *owners ? *owners : NEW(&memory, uint32_t, tracer->frame->tensors.items[store->memory].size);
    own->span = own->span.end ? span_hull(own->span, span) : span;
    own->is_seen |= !tracer->runs_straight[store->memory];
    const struct range *part = allocation->ranges.items;
    EACH_PLACE(place, statement, store)
    {
        size_t start = (size_t)place * ELEMENT_SIZE;
        while (!spans_overlap(range_span(part), (struct span){start, start + 1}))
            part += start < part->offset ? -1 : 1;
        own->is_seen |= part->role != ROLE_SCRATCH || start + ELEMENT_SIZE > range_span(part).end;
        (*owners)[place] = (uint32_t)result;
    }
    note_write(tracer, store->memory, span);
    *APPEND(&memory, tracer->uses) = (struct use){store, result};
}

static size_t add_result(struct tracer *tracer)
{
    size_t result = tracer->results.count;
    APPEND(&memory, tracer->results)->joined = result;
    return result;
}

/* Of the tasks from `first` on. */
static void note_stores(struct tracer *tracer, size_t first, const struct area *area)
{
    size_t result = add_result(tracer);
    for (size_t i = first; i < tracer->frame->tasks.count; i++) {
        struct statement *statement = tracer->frame->tasks.items[i].statement;
        EACH_ACCESS(store, statement)
        if (is_store(store) && store->memory == area->allocation &&
            (size_t)store->place.base - area->first_element < area->element_count)
            note_store(tracer, statement, store, result);
    }
}

static void add_statements(struct tracer *tracer, const struct batch *batch, const struct lifted *lifted)
{
    struct frame *frame = tracer->frame;
    size_t command = batch->commands.end - 1, first = frame->tasks.count;
    index_list temporaries = {0};
    EACH (original, lifted->statements) {
        struct statement *statement = insert_task(frame, frame->tasks.count, command, original)->statement;
        EACH_ACCESS(access, statement)
        {
            const struct area *area =
                access->memory < batch->areas.count ? &batch->areas.items[access->memory] : NULL;
            while (!area && temporaries.count <= access->memory - batch->areas.count)
                *APPEND(&memory, temporaries) = add_tensor(frame, 0);
            access->memory = area ? area->allocation : temporaries.items[access->memory - batch->areas.count];
            access->place.base += area ? (int64_t)area->first_element : 0;
            if (!area && is_store(access))
                frame->tensors.items[access->memory].size =
                    count_points(statement, output_indexes(statement));
            else if (area && !is_store(access))
                note_load(tracer, statement, access);
        }
        describe_statement(frame, statement, &frame->outcomes[command]);
    }
    EACH (area, batch->areas)
        note_stores(tracer, first, area);
    for (size_t i = batch->commands.start; i < command; i++)
        frame->outcomes[i].done_in = command;
}

static struct span elements_of(const struct view *view)
{
    return (struct span){view->offset / ELEMENT_SIZE,
                         round_up(view->offset + view->size, ELEMENT_SIZE) / ELEMENT_SIZE};
}

/* The batch is NULL for a transfer. */
static void add_command(struct tracer *tracer, size_t index, const struct batch *batch,
                        const struct lifted *lifted)
{
    const struct command *command = &tracer->model->commands.items[index];
    const struct view *views = tracer->model->views.items;
    insert_task(tracer->frame, tracer->frame->tasks.count, index, NULL);
    EACH_VIEW (view, command) {
        uint32_t *owners = tracer->owners[views[view].allocation];
        for (struct span span = elements_of(&views[view]); owners && span.start < span.end;
             owners[span.start++] = 0)
            root_of(tracer, owners[span.start])->is_seen = true;
    }
    if (!batch) {
        if (command->operation != OP_READ)
            note_write(tracer, views[command->target.view].allocation,
                       elements_of(&views[command->target.view]));
        return;
    }
    tracer->frame->outcomes[index].note =
        lifted->obstacle ? arena_format(&memory, "general: %s", lifted->obstacle) : NULL;
    ENUMERATE (place, argument, command->launch.arguments)
        if (argument->kind == ARGUMENT_VIEW &&
            !(lifted->is_only_read && lifted->is_only_read[batch->seats[place].area]))
            note_write(tracer, views[argument->view].allocation, elements_of(&views[argument->view]));
}

static void find_straight_allocations(struct tracer *tracer)
{
    const thneed_model *model = tracer->model;
    const struct command **firsts = NEW(&memory, const struct command *, model->allocations.count);
    tracer->runs_straight = NEW(&memory, bool, model->allocations.count);
    for (size_t i = 0; i < model->allocations.count; i++)
        tracer->runs_straight[i] = !allocation_rotates(model, i);
    EACH (command, model->commands)
        EACH_VIEW (view, command) {
            size_t allocation = model->views.items[view].allocation;
            const struct command *first = firsts[allocation] =
                firsts[allocation] ? firsts[allocation] : command;
            tracer->runs_straight[allocation] &=
                first->entry == command->entry && first->phase == command->phase;
        }
}

void trace_tensors(struct frame *frame, const struct lifted *lifted)
{
    const thneed_model *model = frame->plan->model;
    struct tracer tracer = {frame, model, .owners = NEW(&memory, uint32_t *, model->allocations.count)};
    APPEND(&memory, tracer.results)->is_seen = true;
    find_straight_allocations(&tracer);
    EACH (allocation, model->allocations)
        add_tensor(frame, round_up(allocation->size, ELEMENT_SIZE) / ELEMENT_SIZE);
    frame->outcomes = NEW(&memory, struct outcome, model->commands.count);
    for (size_t i = 0; i < model->commands.count; i++)
        frame->outcomes[i].done_in = i;
    size_t next = 0;
    ENUMERATE (index, batch, frame->plan->batches) {
        for (; next < (lifted[index].statements.count ? batch->commands.start : batch->commands.end); next++)
            add_command(&tracer, next, next >= batch->commands.start ? batch : NULL, &lifted[index]);
        if (lifted[index].statements.count)
            add_statements(&tracer, batch, &lifted[index]);
        next = batch->commands.end;
    }
    while (next < model->commands.count)
        add_command(&tracer, next++, NULL, NULL);
    EACH (use, tracer.uses) {
        struct result *result = root_of(&tracer, use->result);
        if (result->is_seen)
            continue;
        result->tensor = result->tensor ? result->tensor : add_tensor(frame, span_size(result->span));
        use->access->memory = result->tensor;
        use->access->place.base -= (int64_t)result->span.start;
    }
}
