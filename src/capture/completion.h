/* Bytes reach the host when a command completes, not when it is enqueued. An app learns of that through an
 * OpenCL call or a callback, so the shim takes the bytes at each of those, before the app can touch them. */
#pragma once

#include "capture/command.h"

/* With the lock held, after call_record: */

void expect_read(struct call *call, struct host_memory host, bool blocking);
void expect_write(struct call *call, struct host_memory host, bool blocking);
void expect_map(struct call *call, struct window *window, bool blocking);
void expect_window_idle(struct call *call, struct window_use use);
/* The map is about to end. If it is still in flight, its bytes can be seen only in a host pointer behind it,
 * which may be NULL. */
void expect_no_more_of(const struct window *map, struct window *host_pointer);
/* A command has completed, or was never enqueued. */
void leave_window(struct window *window, bool was_used);
/* Whether a write needs an event, because its bytes may not be there yet. */
bool write_may_be_late(void);

/* These take the lock themselves: */

/* Once the recording is over, this lets go of the events that the shim still holds. */
void take_completed(void);
void take_completed_with(cl_event known_complete);
/* A user event is about to release commands whose host bytes the app may only now have filled in. */
void retake_gated_writes(void);
/* Takes a last look at an object that is being destroyed. A driver may say that before it says that the
 * commands which used it are complete. */
void close_windows(const struct memory_object *object);
