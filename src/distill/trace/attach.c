#include "base/intervals.h"
#include "distill/trace/trace.h"

#include <stdlib.h>
#include <string.h>

struct root {
    struct intervals touches; /* numbered by the operations' places */
    size_t last_touch;
    struct intervals waiting; /* writes that no operation has touched yet, numbered as the events are */
};

struct attacher {
    struct trace *trace;
    const event_list *events;
    struct root *roots;
    interval_list touches, writes; /* the latest that were found */
};

static struct root *root_of(const struct attacher *attacher, size_t view)
{
    return &attacher->roots[trace_view(attacher->trace, view)->allocation];
}

static struct span span_of(const struct attacher *attacher, const struct event *transfer)
{
    return region_span(&attacher->trace->objects, transfer_region(transfer));
}

static bool box_contains(const struct box *outer, const struct box *inner)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (inner->origin[axis] < outer->origin[axis] ||
            inner->origin[axis] + inner->extent[axis] > outer->origin[axis] + outer->extent[axis])
            return false;
    return true;
}

static bool covers(const struct attacher *attacher, const struct event *outer, const struct event *inner)
{
    const struct region *a = transfer_region(outer), *b = transfer_region(inner);
    if (trace_view(attacher->trace, a->view)->image.type)
        return a->view == b->view && box_contains(&a->box, &b->box);
    if (box_is_linear(&a->box))
        return span_contains(span_of(attacher, outer), span_of(attacher, inner));
    return a->view == b->view && memcmp(&a->box, &b->box, sizeof a->box) == 0;
}

static void touch(struct attacher *attacher, struct root *root, struct span span, size_t place)
{
    intervals_find(attacher->trace->arena, &root->touches, span, &attacher->touches);
    EACH (earlier, attacher->touches)
        if (span_contains(span, earlier->span))
            intervals_remove(&root->touches, *earlier);
        else if (earlier->number == place && earlier->span.start == span.start)
            return;
    intervals_add(attacher->trace->arena, &root->touches, (struct interval){span, place});
    root->last_touch = place;
}

static int compare_numbers(const void *one, const void *other)
{
    const struct interval *a = one, *b = other;
    return a->number < b->number ? -1 : a->number > b->number;
}

/* Lists those that overlap the span in the attacher, in order. */
static void find_waiting(struct attacher *attacher, const struct root *root, struct span span)
{
    intervals_find(attacher->trace->arena, &root->waiting, span, &attacher->writes);
    if (attacher->writes.count > 1)
        qsort(attacher->writes.items, attacher->writes.count, sizeof(struct interval), compare_numbers);
}

static struct event *write_of(const struct attacher *attacher, const struct interval *waiting)
{
    return attacher->events->items[waiting->number];
}

static void remove_nulls(event_list *events)
{
    size_t kept = 0;
    EACH (event, *events)
        if (*event)
            events->items[kept++] = *event;
    events->count = kept;
}

/* Moves the waiting writes that overlap the span, and the earlier ones that those overlap, keeping their
 * order. */
static void attach_writes(struct attacher *attacher, struct root *root, struct span span, size_t place,
                          event_list *list)
{
    size_t first = list->count, last_moved = NONE;
    find_waiting(attacher, root, span);
    while (attacher->writes.count) {
        struct interval write = attacher->writes.items[--attacher->writes.count];
        if (write.number > last_moved)
            continue;
        last_moved = write.number;
        *APPEND(attacher->trace->arena, *list) = write_of(attacher, &write);
        intervals_remove(&root->waiting, write);
        if (!span_contains(span, write.span))
            find_waiting(attacher, root, span = span_hull(span, write.span));
    }
    for (size_t low = first, high = list->count; low + 1 < high; low++, high--) {
        struct event *swapped = list->items[low];
        list->items[low] = list->items[high - 1];
        list->items[high - 1] = swapped;
    }
    for (size_t i = first; i < list->count; i++) {
        touch(attacher, root, span_of(attacher, list->items[i]), place);
        if (!is_unchanged(list->items[i]))
            *APPEND(attacher->trace->arena, attacher->trace->uploads) = list->items[i];
    }
}

static void add_write(struct attacher *attacher, size_t number)
{
    struct event *write = attacher->events->items[number];
    struct root *root = root_of(attacher, write->command.target.view);
    struct span span = span_of(attacher, write);
    struct event *before = number ? attacher->events->items[number - 1] : NULL;
    if (before && before->command.operation == OP_READ &&
        before->command.source.view == write->command.target.view)
        before->is_written_back = covers(attacher, write, before) && covers(attacher, before, write);
    find_waiting(attacher, root, span);
    EACH (waiting, attacher->writes)
        if (is_unchanged(write) && !is_unchanged(write_of(attacher, waiting)))
            return;
    EACH (waiting, attacher->writes) {
        const struct event *earlier = write_of(attacher, waiting);
        /* It stands for both, so it has changed all that either did. */
        if (covers(attacher, write, earlier) && !is_unchanged(earlier))
            write->previous = covers(attacher, earlier, write) ? earlier->previous : (struct bytes){0};
        if (covers(attacher, write, earlier) ||
            (is_unchanged(earlier) && earlier->crossing == CROSSING_SHARED))
            intervals_remove(&root->waiting, *waiting);
    }
    write->first_touch = intervals_highest(&root->touches, span) == NONE;
    intervals_add(attacher->trace->arena, &root->waiting, (struct interval){span, number});
}

static bool same_bytes(const struct attacher *attacher, const struct event *a, const struct event *b)
{
    return root_of(attacher, transfer_region(a)->view) == root_of(attacher, transfer_region(b)->view) &&
           spans_overlap(span_of(attacher, a), span_of(attacher, b));
}

/* A look at shared memory counts only where the app did not ask for those bytes by a call. */
static bool prefer_explicit_reads(struct attacher *attacher, struct event *operation,
                                  const struct event *read)
{
    EACH (other, operation->after) {
        if ((*other)->command.operation != OP_READ || !same_bytes(attacher, *other, read))
            continue;
        /* Where a device only caches a host pointer, the result arrives there with a later migration. */
        bool has_news = (*other)->crossing == CROSSING_SHARED && is_unchanged(*other) && !is_unchanged(read);
        if (read->crossing == CROSSING_SHARED && !has_news)
            return false;
        if ((*other)->crossing == CROSSING_SHARED)
            *other = NULL;
    }
    remove_nulls(&operation->after);
    return true;
}

static void add_read(struct attacher *attacher, struct event *read)
{
    struct root *root = root_of(attacher, read->command.source.view);
    struct span span = span_of(attacher, read);
    size_t place = intervals_highest(&root->touches, span);
    struct event *operation = place == NONE ? NULL : attacher->trace->operations.items[place];
    if (!operation && read->crossing == CROSSING_CALL)
        *APPEND(attacher->trace->arena, attacher->trace->premature_reads) = read;
    bool sees_host_bytes = false;
    find_waiting(attacher, root, span);
    EACH (waiting, attacher->writes) {
        if (is_unchanged(write_of(attacher, waiting)))
            continue;
        if (read->crossing != CROSSING_CALL || covers(attacher, write_of(attacher, waiting), read))
            return;
        sees_host_bytes = true;
    }
    if (operation && sees_host_bytes) {
        operation = attacher->trace->operations.items[root->last_touch];
        attach_writes(attacher, root, span, root->last_touch, &operation->after);
    }
    if (operation && prefer_explicit_reads(attacher, operation, read))
        *APPEND(attacher->trace->arena, operation->after) = read;
}

static void use_span(struct attacher *attacher, struct event *operation, size_t view, struct span span)
{
    size_t place = attacher->trace->operations.count;
    attach_writes(attacher, root_of(attacher, view), span, place, &operation->before);
    touch(attacher, root_of(attacher, view), span, place);
}

static void add_operation(struct attacher *attacher, struct event *operation)
{
    const struct command *command = &operation->command;
    const thneed_model *objects = &attacher->trace->objects;
    if (command->operation == OP_LAUNCH) {
        EACH_VIEW (view, command)
            use_span(attacher, operation, view, view_span(trace_view(attacher->trace, view)));
    } else {
        use_span(attacher, operation, command->target.view, region_span(objects, &command->target));
        if (command->operation == OP_COPY)
            use_span(attacher, operation, command->source.view, region_span(objects, &command->source));
    }
    operation->signature = signature_of(attacher->trace, command);
    *APPEND(attacher->trace->arena, attacher->trace->operations) = operation;
}

static int compare_issue(const void *one, const void *other)
{
    const struct event *a = *(struct event *const *)one, *b = *(struct event *const *)other;
    return a->issued < b->issued ? -1 : a->issued > b->issued;
}

void attach_transfers(struct trace *trace, const event_list *events)
{
    struct attacher attacher = {trace, events,
                                .roots = NEW(trace->arena, struct root, trace->objects.allocations.count)};
    EACH (item, *events) {
        struct event *event = *item;
        if (!is_transfer(event))
            add_operation(&attacher, event);
        else if (event->data.data && event->command.operation == OP_READ)
            add_read(&attacher, event);
        else if (event->data.data)
            add_write(&attacher, INDEX_IN(*events, item));
        else if (event->command.operation == OP_WRITE && trace->ending == ENDING_EXIT)
            trace->refusal = "a write from host memory that reads in flight filled and overwrote unseen";
        else if (event->command.operation == OP_WRITE)
            break; /* the recording ended while its bytes were on their way */
    }
    for (size_t root = 0; root < trace->objects.allocations.count; root++) {
        find_waiting(&attacher, &attacher.roots[root], (struct span){0, SIZE_MAX});
        EACH (waiting, attacher.writes)
            if (!is_unchanged(write_of(&attacher, waiting)))
                *APPEND(trace->arena, trace->unused_uploads) = write_of(&attacher, waiting);
    }
    if (trace->uploads.count)
        qsort(trace->uploads.items, trace->uploads.count, sizeof(struct event *), compare_issue);
}
