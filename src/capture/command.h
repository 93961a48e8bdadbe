/* What every enqueued command shares. A hook goes:
 *
 *     struct call call = CALL(type);
 *     if (recorder_enter()) { call_uses(...); recorder_leave(); }
 *     code = driver.clEnqueue...(..., call.event);
 *     if (call_succeeded(&call, code)) { fill in call.record; call_record(&call, ...); call_end(&call); }
 */
#pragma once

#include "capture/held_event.h"
#include "capture/objects.h"

struct call {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event; /* the app's, or own_event */
    cl_event own_event;
    bool needs_event;
    struct held_event *held; /* once it is enqueued, if it needs one */
    struct record_command record;
    uint64_t id;
    LIST(struct window_use {
        struct window *window;
        uint64_t write; /* the command that recorded what the host had left there, if any */
    })
    uses;
};

/* The last parameters of an enqueueing hook, the same as passed on, and a call made from them. */
#define WAITING cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define FORWARD_WAITING wait_count, wait_list, call.event
#define CALL(command_type)                                                                                   \
    {                                                                                                        \
        .queue = queue, .wait_count = wait_count, .wait_list = wait_list, .event = event,                    \
        .record.type = (command_type)                                                                        \
    }

/* Before forwarding, with the lock held: */

/* Records what the host left in the object's windows, and marks them as in use. */
void call_uses(struct call *call, cl_mem handle);
/* Likewise, for some bytes of a buffer. Other parts of it may be mapped meanwhile. */
void call_uses_range(struct call *call, cl_mem handle, size_t offset, size_t size);
/* Likewise, but leaves open maps alone. */
void call_uses_host_pointer(struct call *call, cl_mem handle);
/* The shim needs to know when this command completes. */
void call_needs_event(struct call *call);

/* After forwarding: */

/* True, with the lock taken, if the command is to be recorded. */
bool call_succeeded(struct call *call, cl_int code);
/* The object of a command that succeeded. Refuses the recording, and gives NULL, if it is unknown. */
const struct memory_object *call_object(cl_mem handle);
void call_record(struct call *call, const struct record_argument *arguments, size_t argument_count);
/* Releases the lock. After a blocking call, takes what the host can now see. */
void call_end(struct call *call, bool blocking);

/* With the lock held: */

/* For what the host did without a command. */
uint64_t record_host_access(enum command_type type, struct record_region region, enum crossing crossing,
                            uint64_t blob, uint64_t previous);
void record_user_event(cl_event event);
/* False if it is no user event, or was set before. */
bool is_unset_user_event(cl_event event);
void record_user_event_set(cl_event event);
bool user_events_are_unset(void);
