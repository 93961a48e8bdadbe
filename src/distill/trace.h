/* A journal as data: what the app did, in the order that it ran.
 *
 * Everything in the distiller lives in one arena that ends the process when memory runs out. */
#pragma once

#include "graph/model.h"
#include "serialize/journal/journal.h"

/* What the user, or a second run, says that an upload is. */
enum verdict { VERDICT_NONE, VERDICT_INPUT, VERDICT_WEIGHT };

typedef LIST(struct event *) event_list;

/* An operation on the device (a launch, copy or fill), or a transfer (a write or read). Each transfer hangs
 * on an operation: a write on the next that touches its bytes, a read on the last that did. So it makes no
 * difference how far ahead an app uploads, or how late it reads. */
struct event {
    struct command command; /* its views are the trace's */
    size_t thread, device;
    size_t issued; /* its place in the journal */
    size_t time;   /* likewise, for when the host had a transfer's bytes */

    /* Operations */
    event_list before, after;
    uint64_t token; /* equal for operations that are alike but for their objects, offsets and scalars */

    /* Transfers. Equal bytes have equal addresses. */
    enum crossing crossing;
    struct bytes data, previous;
    bool first_touch; /* nothing had used these bytes of the device before */
    enum verdict verdict;

    const struct event *twin; /* the same event in a second run */
};

struct trace {
    struct arena *arena;
    thneed_model
        objects; /* its programs and targets, an allocation for each root object, a view for each object */
    index_list created;     /* for each allocation, its place in the journal */
    LIST(bool) needs_files; /* for each program */
    event_list operations;
    event_list uploads; /* that hang on an operation, in the app's order */
    event_list unused_uploads;
    event_list premature_reads; /* of bytes that no operation had touched yet */
    const char *refusal;
    enum ending ending;
};

/* The trace borrows the journal's bytes. */
THNEED_CHECKED thneed_status trace_read(struct arena *arena, struct bytes journal, struct trace *trace);

/* Steps of trace_read: */

struct queued {
    struct event *event; /* NULL for what only orders other commands */
    const struct record_command *record;
    const uint64_t *waits;
    size_t position;
    size_t set_at; /* for a user event, the place in the journal where it was set; else NONE */
};
typedef LIST(struct queued) queued_list;

/* Enqueueing order, but with what waited for a user event moved to where that was set. */
event_list order_commands(struct arena *arena, const queued_list *commands);
void attach_transfers(struct trace *trace, const event_list *events);

/* Helpers */

struct placed_event {
    size_t place, index; /* the index breaks ties */
    struct event *event;
};

/* Sorts them by place, and lists the events. Those that are NULL, or whose place is NONE, are left out. */
event_list sort_events(struct arena *arena, struct placed_event *placed, size_t count);

static inline bool is_transfer(const struct event *event)
{
    return event->command.operation == OP_WRITE || event->command.operation == OP_READ;
}

static inline const struct region *transfer_region(const struct event *transfer)
{
    return transfer->command.operation == OP_READ ? &transfer->command.source : &transfer->command.target;
}

/* Mapped or shared memory that holds what it held when the shim last looked. */
static inline bool is_unchanged(const struct event *transfer)
{
    return transfer->crossing >= CROSSING_MAP && transfer->data.data == transfer->previous.data;
}

static inline struct event *operation_at(const struct trace *trace, size_t place)
{
    return trace->operations.items[place];
}

static inline const struct view *trace_view(const struct trace *trace, size_t view)
{
    return &trace->objects.views.items[view];
}

static inline struct bytes scalar_of(const struct event *launch, size_t argument)
{
    const struct argument *value = &launch->command.launch.arguments.items[argument];
    return value->kind == ARGUMENT_SCALAR ? value->scalar : (struct bytes){0};
}

static inline bool scalar_differs_from_twin(const struct event *launch, size_t argument)
{
    return launch->twin && !bytes_equal(scalar_of(launch, argument), scalar_of(launch->twin, argument));
}

/* Of a box, wherever it lies. */
static inline uint64_t hash_shape(uint64_t hash, struct box box)
{
    box.origin[0] = box.origin[1] = box.origin[2] = 0;
    return HASH_OBJECT(hash, box);
}

/* The bytes of its allocation that a region may touch. */
struct span region_span(const thneed_model *model, const struct region *region);
/* "launch of conv3x3", "copy" */
const char *describe_operation(struct arena *arena, const struct event *operation);

#define EACH_VIEW(view, command)                                                                             \
    for (size_t view##_cursor = 0, view; (view = command_next_view(command, &view##_cursor)) != NONE;)
