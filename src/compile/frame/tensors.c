/* Follows each result through the app's memory, from the statements that store it to whatever may load it. */
#include "compile/frame/passes.h"

struct use {
    struct memory_access *access;
    size_t result;
};

/* All that a batch stores in one area, without gaps. Spans are of an allocation's elements. */
struct result {
    struct span span, left; /* the latter is not yet overwritten */
    bool is_seen;           /* by more than statements that stay within it */
    size_t tensor;
};

struct tracer {
    struct frame *frame;
    const thneed_model *model;
    LIST(struct result) results;
    LIST(struct use) uses;
    index_list *present; /* for each allocation, its results of which something is left */
    bool *runs_straight; /* for each allocation: all commands that name it run in the same frames */
};

static struct span reach(const struct statement *statement, const struct memory_access *access)
{
    struct interval range = form_range(statement, access, &access->place);
    return (struct span){(size_t)range.least, (size_t)range.most + 1};
}

/* The access is NULL for what is no statement. */
static void note_load(struct tracer *tracer, size_t allocation, struct span span, struct memory_access *load)
{
    EACH (index, tracer->present[allocation]) {
        struct result *result = &tracer->results.items[*index];
        if (load && span_contains(result->left, span))
            *APPEND(&memory, tracer->uses) = (struct use){load, *index};
        else
            result->is_seen |= spans_overlap(result->left, span);
    }
}

static void note_write(struct tracer *tracer, size_t allocation, struct span span)
{
    struct tensor *tensor = &tracer->frame->tensors.items[allocation];
    if (!tensor->written.count || !span_contains(LAST(tensor->written), span))
        *APPEND(&memory, tensor->written) = span;
}

static void overwrite(struct tracer *tracer, size_t allocation, struct span span)
{
    index_list *present = &tracer->present[allocation];
    size_t kept = 0;
    EACH (index, *present) {
        struct result *result = &tracer->results.items[*index];
        if (spans_overlap(result->left, span) && span.start <= result->left.start)
            result->left.start = min_size(span.end, result->left.end);
        else if (spans_overlap(result->left, span) && span.end >= result->left.end)
            result->left.end = span.start;
        result->is_seen |= span_size(result->left) && spans_overlap(result->left, span);
        if (span_size(result->left) && !result->is_seen)
            present->items[kept++] = *index;
    }
    present->count = kept;
}

static bool is_scratch(const struct allocation *allocation, struct span span)
{
    bool is = true;
    EACH (range, allocation->ranges)
        is &= range->role == ROLE_SCRATCH ||
              !spans_overlap(range_span(range),
                             (struct span){span.start * ELEMENT_SIZE, span.end * ELEMENT_SIZE});
    return is;
}

/* Those of the tasks from `first` on. The pieces of a result do not overlap. */
static void note_stores(struct tracer *tracer, size_t first, const struct area *area)
{
    struct span own = {area->first_element, area->first_element + area->element_count}, span = {NONE, 0};
    size_t count = 0, first_use = tracer->uses.count;
    for (size_t i = first; i < tracer->frame->tasks.count; i++) {
        struct statement *statement = tracer->frame->tasks.items[i].statement;
        EACH_ACCESS(store, statement)
        if (is_store(store) && store->memory == area->allocation &&
            span_contains(own, reach(statement, store))) {
            span = span_hull(span, reach(statement, store));
            count += count_points(statement, output_indexes(statement));
            *APPEND(&memory, tracer->uses) = (struct use){store, tracer->results.count};
        }
    }
    if (count)
        note_write(tracer, area->allocation, span);
    if (!count || count != span_size(span)) {
        tracer->uses.count = first_use;
        note_load(tracer, area->allocation, count ? span : (struct span){0}, NULL);
        return;
    }
    overwrite(tracer, area->allocation, span);
    *APPEND(&memory, tracer->present[area->allocation]) = tracer->results.count;
    bool may_hide = tracer->runs_straight[area->allocation] &&
                    is_scratch(&tracer->model->allocations.items[area->allocation], span);
    *APPEND(&memory, tracer->results) = (struct result){span, span, .is_seen = !may_hide};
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
                note_load(tracer, access->memory, reach(statement, access), access);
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
    EACH_VIEW (view, command)
        note_load(tracer, views[view].allocation, elements_of(&views[view]), NULL);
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
    struct tracer tracer = {frame, model, .present = NEW(&memory, index_list, model->allocations.count)};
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
    EACH (result, tracer.results)
        result->tensor = result->is_seen ? NONE : add_tensor(frame, span_size(result->span));
    EACH (use, tracer.uses) {
        const struct result *result = &tracer.results.items[use->result];
        if (!result->is_seen) {
            use->access->memory = result->tensor;
            use->access->place.base -= (int64_t)result->span.start;
        }
    }
}
