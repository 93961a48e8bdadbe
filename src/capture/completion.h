/* Bytes reach the host when a command completes, not when it is enqueued. An app learns of that through an
 * OpenCL call or a callback, so the shim takes the bytes at each of those, before the app can touch them. */
#pragma once

#include "capture/command.h"

/* With the lock held, after call_record: */

void expect_read(struct call *call, struct host_memory host, bool blocking);
void expect_write(struct call *call, struct host_memory host, bool blocking);
void expect_map(struct call *call, struct window *window, bool blocking);
void expect_window_idle(struct call *call, struct window_use use);
/* Whether a write needs an event, because its bytes may not be there yet. */
bool write_may_be_late(void);

/* These take the lock themselves: */

void take_completed(void);
/* A user event is about to release commands whose host bytes the app may only now have filled in. */
void retake_gated_writes(void);
/* Takes a last look at an object that is being destroyed. A driver may say that before it says that the
 * commands which used it are complete. */
void close_windows(const struct memory_object *object);
