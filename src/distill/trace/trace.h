/* A journal as data: what the app did, in the order that it ran. A root is a memory object that is no view of
 * another, and an operation's place is its index here.
 *
 * Every arena in the distiller ends the process when memory runs out. */
#pragma once

#include "distill/trace/event.h"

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
    const char *refusal;
    enum ending ending;
};

static inline const struct event *operation_at(const struct trace *trace, size_t place)
{
    return trace->operations.items[place];
}

static inline const struct view *trace_view(const struct trace *trace, size_t view)
{
    return &trace->objects.views.items[view];
}
