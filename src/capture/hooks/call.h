/* What the hooks of all enqueueing calls share. Each goes:
 *
 *     struct call call = CALL(type, blocking);
 *     if (recorder_enter()) { call_uses(...); recorder_leave(); }
 *     code = driver.clEnqueue...(..., FORWARD_WAITING);
 *     if (call_succeeded(&call, code)) { fill in call.command; call_record(&call); call_end(&call); }
 */
#pragma once

#include "capture/state/in_flight.h"

struct call {
    cl_command_queue queue;
    cl_event *event; /* the app's, or own_event */
    cl_event own_event;
    bool needs_event;
    struct app_command command;
    struct enqueued enqueued;
    struct view_use {
        struct host_view *view;
        uint64_t write; /* what view_begin_use gave */
    } * uses;
    size_t use_count;
};

/* The last parameters of an enqueueing hook, the same as passed on, and a call made from them. */
#define WAITING cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define FORWARD_WAITING wait_count, wait_list, call.event
#define CALL(command_type, is_blocking)                                                                      \
    {                                                                                                        \
        .queue = queue, .event = event, .enqueued.blocking = (is_blocking), .command = {                     \
            {.type = (command_type), .wait_count = wait_list ? wait_count : 0},                              \
            .wait_list = wait_list                                                                           \
        }                                                                                                    \
    }

/* Before forwarding, with the lock held: */

/* Records what the host left in the views of these bytes, and marks them as in use. Other parts of a buffer
 * may be mapped meanwhile. A size of SIZE_MAX takes the whole object. */
void call_uses(struct call *call, cl_mem handle, size_t offset, size_t size);
/* Likewise for all of an object, which may be NULL or released. */
void call_uses_object(struct call *call, const struct memory_object *object);
/* Likewise for the whole object, but leaves maps alone. */
void call_uses_host_pointer(struct call *call, cl_mem handle);
/* The shim needs to know when this command completes. */
void call_needs_event(struct call *call);

/* After forwarding: */

/* True, with the lock taken, if the command is to be recorded. */
bool call_succeeded(struct call *call, cl_int code);
/* The object of a command that succeeded. Refuses the recording, and gives NULL, if it is unknown. */
struct memory_object *call_object(cl_mem handle);
void call_record(struct call *call);
/* All that follows the driver's call, for a command that only orders others. Gives the code. */
cl_int call_end_ordering(struct call *call, cl_int code);
/* Releases the lock. After a blocking call, takes what the host can now see. */
void call_end(struct call *call);
