/* Bytes reach the host when a command completes, not when it is enqueued. An app learns of that through an
 * OpenCL call or a callback, so the shim takes the bytes at each of those, before the app can touch them. */
#pragma once

#include "capture/state/host_views.h"
#include "capture/state/retained_event.h"

struct enqueued {
    uint64_t id;
    bool blocking;
    struct retained_event *event; /* NULL unless the shim must know when it completes */
};

/* With the recorder's lock held. Each takes the bytes now if it can, and else once the command is complete:
 */

void expect_read(const struct enqueued *command, struct host_memory host);
void expect_write(const struct enqueued *command, struct host_memory host);
void expect_map(const struct enqueued *command, struct host_view *map);
/* The write is what view_begin_use gave. */
void expect_end_of_use(const struct enqueued *command, struct host_view *view, uint64_t write);

/* The map is about to end. If it is still in flight, its bytes can be seen only in a host pointer behind it,
 * which may be NULL. */
void expect_no_more_of(const struct host_view *map, struct host_view *host_pointer);
/* Whether a write needs an event, because its bytes may not be there yet. */
bool write_may_be_late(void);

/* These take the lock themselves: */

/* Takes the bytes of the commands that have completed, among them that of the event, which may be NULL.
 * Once the recording is over, it releases the events that the shim still retains. */
void collect_completed(cl_event known_complete);
/* A user event is about to release commands whose host bytes the app may only now have filled in. */
void retake_blocked_writes(void);
