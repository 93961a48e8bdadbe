/* Hangs each transfer on an operation, and drops those that can make no difference. */
#include "distill/trace.h"

#include <stdlib.h>
#include <string.h>

struct touch {
    struct span span;
    struct event *operation;
};

struct root {
    LIST(struct touch) touches; /* in order */
    event_list waiting;         /* writes that no operation has touched yet */
};

struct attacher {
    struct trace *trace;
    struct root *roots;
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

static struct event *last_to_touch(const struct root *root, struct span span)
{
    for (size_t i = root->touches.count; i-- > 0;)
        if (spans_overlap(root->touches.items[i].span, span))
            return root->touches.items[i].operation;
    return NULL;
}

static void touch(struct attacher *attacher, struct root *root, struct span span, struct event *operation)
{
    while (root->touches.count && span_contains(span, LAST(root->touches).span))
        root->touches.count--;
    *APPEND(attacher->trace->arena, root->touches) = (struct touch){span, operation};
}

static void remove_marked(event_list *events)
{
    size_t kept = 0;
    EACH (event, *events)
        if (*event)
            events->items[kept++] = *event;
    events->count = kept;
}

/* Moves the waiting writes that overlap the span, and the earlier ones that those overlap, keeping their
 * order. */
static void hang_writes(struct attacher *attacher, struct root *root, struct span span,
                        struct event *operation, event_list *list)
{
    size_t first = list->count;
    for (size_t i = root->waiting.count; i-- > 0;) {
        struct event *write = root->waiting.items[i];
        if (!spans_overlap(span, span_of(attacher, write)))
            continue;
        span = span_hull(span, span_of(attacher, write));
        *APPEND(attacher->trace->arena, *list) = write;
        root->waiting.items[i] = NULL;
    }
    remove_marked(&root->waiting);
    for (size_t low = first, high = list->count; low + 1 < high; low++, high--) {
        struct event *swapped = list->items[low];
        list->items[low] = list->items[high - 1];
        list->items[high - 1] = swapped;
    }
    for (size_t i = first; i < list->count; i++) {
        touch(attacher, root, span_of(attacher, list->items[i]), operation);
        if (!is_unchanged(list->items[i]))
            *APPEND(attacher->trace->arena, attacher->trace->uploads) = list->items[i];
    }
}

static void add_write(struct attacher *attacher, struct event *write)
{
    struct root *root = root_of(attacher, write->command.target.view);
    struct span span = span_of(attacher, write);
    EACH (earlier, root->waiting)
        if (is_unchanged(write) && !is_unchanged(*earlier) &&
            spans_overlap(span, span_of(attacher, *earlier)))
            return;
    EACH (earlier, root->waiting)
        if (covers(attacher, write, *earlier) ||
            (is_unchanged(*earlier) && (*earlier)->crossing == CROSSING_SHARED &&
             spans_overlap(span, span_of(attacher, *earlier))))
            *earlier = NULL;
    remove_marked(&root->waiting);
    write->first_touch = !last_to_touch(root, span);
    *APPEND(attacher->trace->arena, root->waiting) = write;
}

static bool same_bytes(const struct attacher *attacher, const struct event *a, const struct event *b)
{
    return root_of(attacher, transfer_region(a)->view) == root_of(attacher, transfer_region(b)->view) &&
           spans_overlap(span_of(attacher, a), span_of(attacher, b));
}

/* A look at shared memory counts only where the app did not ask for those bytes by a call. */
static bool displace_looks(struct attacher *attacher, struct event *operation, const struct event *read)
{
    EACH (other, operation->after) {
        if ((*other)->command.operation != OP_READ || !same_bytes(attacher, *other, read))
            continue;
        if (read->crossing == CROSSING_SHARED)
            return false;
        if ((*other)->crossing == CROSSING_SHARED)
            *other = NULL;
    }
    remove_marked(&operation->after);
    return true;
}

static void add_read(struct attacher *attacher, struct event *read)
{
    struct root *root = root_of(attacher, read->command.source.view);
    struct span span = span_of(attacher, read);
    struct event *operation = last_to_touch(root, span);
    if (!operation && read->crossing == CROSSING_CALL)
        *APPEND(attacher->trace->arena, attacher->trace->premature_reads) = read;
    bool sees_host_bytes = false;
    EACH (write, root->waiting) {
        if (is_unchanged(*write) || !same_bytes(attacher, *write, read))
            continue;
        if (read->crossing != CROSSING_CALL || covers(attacher, *write, read))
            return;
        sees_host_bytes = true;
    }
    if (operation && sees_host_bytes) {
        operation = LAST(root->touches).operation;
        hang_writes(attacher, root, span, operation, &operation->after);
    }
    if (operation && displace_looks(attacher, operation, read))
        *APPEND(attacher->trace->arena, operation->after) = read;
}

static uint64_t hash_view(uint64_t hash, const struct trace *trace, size_t view)
{
    return HASH_OBJECT(hash, trace_view(trace, view)->image);
}

static uint64_t token_of(const struct trace *trace, const struct command *command)
{
    uint64_t hash = command->operation;
    EACH_VIEW (view, command)
        hash = hash_view(hash, trace, view);
    if (command->operation != OP_LAUNCH)
        return hash_bytes(hash_shape(hash_shape(hash, command->source.box), command->target.box),
                          command->pattern);
    const struct launch *launch = &command->launch;
    hash = hash_bytes(hash_number(hash, launch->program), bytes_of_text(launch->kernel));
    hash = HASH_OBJECT(HASH_OBJECT(hash, launch->global), launch->local);
    EACH (argument, launch->arguments) {
        hash = hash_number(hash, argument->kind);
        if (argument->kind == ARGUMENT_SCALAR)
            hash = hash_number(hash, argument->scalar.size);
        else if (argument->kind == ARGUMENT_LOCAL)
            hash = hash_number(hash, argument->local_size);
        else if (argument->kind == ARGUMENT_SAMPLER)
            hash = HASH_OBJECT(hash, argument->sampler);
    }
    return hash;
}

static void use_span(struct attacher *attacher, struct event *operation, size_t view, struct span span)
{
    hang_writes(attacher, root_of(attacher, view), span, operation, &operation->before);
    touch(attacher, root_of(attacher, view), span, operation);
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
    operation->token = token_of(attacher->trace, command);
    *APPEND(attacher->trace->arena, attacher->trace->operations) = operation;
}

static int compare_issue(const void *one, const void *other)
{
    const struct event *a = *(struct event *const *)one, *b = *(struct event *const *)other;
    return a->issued < b->issued ? -1 : a->issued > b->issued;
}

void attach_transfers(struct trace *trace, const event_list *events)
{
    struct attacher attacher = {trace, NEW(trace->arena, struct root, trace->objects.allocations.count)};
    EACH (item, *events) {
        struct event *event = *item;
        if (!is_transfer(event))
            add_operation(&attacher, event);
        else if (event->data.data)
            (event->command.operation == OP_READ ? add_read : add_write)(&attacher, event);
        else if (event->command.operation == OP_WRITE && trace->ending == ENDING_EXIT)
            trace->refusal = "a write from host memory that reads in flight filled and overwrote unseen";
        else if (event->command.operation == OP_WRITE)
            break; /* the recording ended while its bytes were on their way */
    }
    for (size_t root = 0; root < trace->objects.allocations.count; root++)
        EACH (write, attacher.roots[root].waiting)
            if (!is_unchanged(*write))
                *APPEND(trace->arena, trace->unused_uploads) = *write;
    if (trace->uploads.count)
        qsort(trace->uploads.items, trace->uploads.count, sizeof(struct event *), compare_issue);
}
