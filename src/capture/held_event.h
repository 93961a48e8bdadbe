/* The shim's own reference to a command's event. These call the driver, so they are not for use under the
 * recorder's lock. */
#pragma once

#include "capture/hooks.h"

#include <stdatomic.h>
#include <stdbool.h>

struct held_event {
    cl_event event;
    atomic_size_t holders;
    /* Only ever set: threads may learn of the two in either order. */
    atomic_bool has_started, is_complete;
};

/* Takes over the caller's reference if it is given. NULL, and the recording ends, on a failure. */
struct held_event *event_hold(cl_event event, bool is_given);
/* Takes NULL. */
void event_drop(struct held_event *held);
/* Brings has_started and is_complete up to date. */
void event_poll(struct held_event *held);
/* Ends the recording if the status is a failed command's, since the journal has it as one that ran. */
void refuse_if_failed(cl_int status);
