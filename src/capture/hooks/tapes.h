/* A tape holds launches that the app has prepared once, and enqueues with one call: a command buffer, or one
 * of Qualcomm's recordings. Each time, they are recorded as if the app had enqueued them one by one. */
#pragma once

#include "capture/hooks/call.h"

struct tape {
    size_t references;
    cl_command_queue queue;       /* that it was made on */
    struct app_command *launches; /* which own their arguments */
    size_t count;
    uint64_t updated; /* a hash of the places that were last given new values, or 0 */
};

/* With the lock held. Refuses the recording, and gives NULL, if the handle is unknown. */
struct tape *tape_find(const void *handle);

/* These take the lock themselves. Those with a code do nothing if it is a failure, and give it back. */
void tape_add(const void *handle, cl_command_queue queue);
cl_int tape_retain(cl_int code, const void *handle);
void tape_release(const void *handle);
cl_int tape_launch(cl_int code, const void *handle, cl_kernel kernel, cl_uint dimensions,
                   const size_t *offset, const size_t *global, const size_t *local);
/* Before and after the call that enqueues it. */
void tape_begin_play(struct call *call, const void *handle);
cl_int tape_end_play(cl_int code, struct call *call, const void *handle);

/* The recording that takes this queue's launches, or NULL. */
const void *open_recording(cl_command_queue queue);
