/* The shim's own reference to a command's event. These call the driver, so they are not for use under the
 * recorder's lock. */
#pragma once

#include <CL/cl.h>
#include <stdatomic.h>
#include <stdbool.h>

struct retained_event {
    cl_event handle;
    atomic_size_t references;
    /* Only ever set: threads may learn of the two in either order. */
    atomic_bool has_started, is_complete;
};

/* Retains the event, or takes over the caller's reference. NULL, and the recording ends, on a failure. */
struct retained_event *event_retain(cl_event handle, bool take_over);
/* Takes NULL. */
void event_release(struct retained_event *event);
/* Brings has_started and is_complete up to date. */
void event_poll(struct retained_event *event);
/* Ends the recording if the status is a failed command's, since the journal has it as one that ran. */
void refuse_if_failed(cl_int status);
