/* A journal as data: what the app did, in the order that it ran. A root is a memory object that is no view of
 * another, and an operation's place is its index here.
 *
 * Every arena in the distiller ends the process when memory runs out. */
#pragma once

#include "distill/trace/event.h"

/* Bytes that the app has named. */
struct port_mark {
    thneed_port port;
    bool is_output;
    uint64_t hash;
    size_t time; /* its offset in the journal */
};

struct trace {
    struct arena *arena; /* also for the period and the frames, which last as long */
    /* Programs and targets, an allocation for each root, and a view for each memory object */
    thneed_model objects;
    index_list created;     /* for each root, its offset in the journal */
    LIST(bool) needs_files; /* for each program */
    event_list operations;
    event_list uploads; /* that are attached to an operation, in the app's order */
    event_list unused_uploads;
    event_list premature_reads; /* of bytes that no operation had touched yet */
    LIST(struct port_mark) port_marks;
    const char *refusal;
    /* The latest that the shim has seen, and the operations that the app had run by then, watched ones too */
    const char *difference;
    size_t operations_before_difference;
    enum ending ending;
    bool sizes_vary; /* so signatures leave them out */
};

static inline const struct event *operation_at(const struct trace *trace, size_t place)
{
    return trace->operations.items[place];
}

static inline const struct view *trace_view(const struct trace *trace, size_t view)
{
    return &trace->objects.views.items[view];
}

/* Checks each record, orders the commands and attaches the transfers. It borrows the journal's bytes. */
THNEED_CHECKED thneed_status trace_read(struct arena *arena, struct bytes journal, struct trace *trace);

uint64_t signature_of(const struct trace *trace, const struct command *command);
uint64_t signature_with_reads(const struct trace *trace, const struct event *operation, enum crossing reads);
/* From now on, operations that differ only in their sizes are alike. */
void let_sizes_vary(struct trace *trace);

struct queued {
    struct event *event; /* NULL for what only orders other commands */
    const struct record_command *record;
    const uint64_t *waits;
    size_t position; /* in the journal */
    size_t set_at;   /* for a user event, the position at which it was set; else NONE */
};
typedef LIST(struct queued) queued_list;

/* Enqueueing order, but with what waited for a user event moved to where that was set. */
event_list order_commands(struct arena *arena, const queued_list *commands);

/* Completes a trace that has only its objects and its ending: attaches each transfer to an operation, and
 * drops those that can make no difference. */
void attach_transfers(struct trace *trace, const event_list *events);

/* What the user or a second run says about which uploads are inputs. Both add that to the trace's events. */
THNEED_CHECKED thneed_status pair_runs(struct trace *trace, const struct trace *second);
/* The indexes count the trace's uploads. */
THNEED_CHECKED thneed_status state_uploads(struct trace *trace, const index_list *uploads,
                                           enum stated_use use);
