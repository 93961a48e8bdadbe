#pragma once

#include "distill/trace/event.h"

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
