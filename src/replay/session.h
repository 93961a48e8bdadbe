/* The one executor: the runtime, the distiller and the toolbox all run models through a session. */
#pragma once

#include "replay/memory.h"
#include "replay/transfers.h"

#include <CL/cl_ext.h>
#include <stdatomic.h>

/* What a session keeps for each command. */
struct step {
    cl_kernel kernel;            /* its own, with the arguments bound */
    bool rebinds;                /* some argument changes from frame to frame */
    cl_command_buffer_khr batch; /* holds this launch and the next batch_length - 1 */
    size_t batch_length;
};

/* The caller's memory object at a port. */
struct binding {
    cl_mem object;
    cl_mem_flags flags;
    bool is_image;
    bool told_of_copy;
};

struct thneed_session {
    struct arena arena;
    const thneed_model *model;
    thneed_session_options options;
    struct context *context;
    cl_command_queue queue;
    bool is_out_of_order;
    enum submission submission;
    struct memory memory;
    struct step *steps;
    LIST(cl_sampler) samplers;
    clEnqueueCommandBufferKHR_fn enqueue_batch;
    clReleaseCommandBufferKHR_fn release_batch;
    cl_command_queue branch_queue; /* NULL unless branches run side by side */
    cl_event *branch_events;       /* one for each command, then room for a wait list */

    const void **inputs; /* the caller's memory, or NULL */
    void **outputs;
    struct binding *bound_inputs, *bound_outputs;
    size_t *bypassable; /* for each allocation, the transfer that a bound object can stand in for, or NONE */
    uint8_t **looped_inputs, **looped_outputs; /* our own memory, for the two ends of a closed loop */

    thneed_observer *observer;
    void *observer_data;
    const struct launch *observed; /* during the callback */

    /* For profiling: gives a place for the event of whatever is about to be enqueued. */
    cl_event *(*make_event)(void *data);
    void *event_data;

    size_t next_stage, next_command;
    cl_event last_enqueued; /* the end of the latest frame that nobody has waited for */
    struct bytes parked;    /* while the working memory is released, what it held that must survive */
    bool is_released, failed;
    atomic_bool is_in_call;
};

/* The context must outlive the session. A way of submitting that the device lacks falls back to plain. */
THNEED_CHECKED thneed_status session_create(struct context *context, const thneed_model *model,
                                            enum submission submission, thneed_session **session);
/* Every stage in turn, with whatever the ports point at. */
THNEED_CHECKED thneed_status session_run_all_stages(thneed_session *session);
/* For callers that step through a frame themselves, and then count it in memory.frame. */
THNEED_CHECKED thneed_status session_enqueue_command(thneed_session *session, size_t index);
/* A whole allocation, tightly packed. Both wait. */
THNEED_CHECKED thneed_status session_read_object(thneed_session *session, size_t allocation, cl_mem object,
                                                 void *bytes);
THNEED_CHECKED thneed_status session_write_object(thneed_session *session, size_t allocation, cl_mem object,
                                                  const void *bytes);

/* Between the session's own files: */

/* Wraps the body of a public call. */
#define GUARDED(session, call) (session_enter(session) ? session_leave(session, call) : THNEED_ERROR_USAGE)
bool session_enter(thneed_session *session);
THNEED_CHECKED thneed_status session_leave(thneed_session *session, thneed_status status);
/* Adds the memory report to the thread's last error, and writes the dump. context may be NULL. */
void explain_memory_failure(const thneed_model *model, const struct context *context,
                            const thneed_session_options *options);

/* Weights are mappings of the file, so they change with it. */
THNEED_CHECKED thneed_status session_check_file(const thneed_session *session);
/* Memory, kernels and batches. */
THNEED_CHECKED thneed_status session_allocate(thneed_session *session);
void session_release(thneed_session *session, bool all);
THNEED_CHECKED thneed_status session_reset(thneed_session *session);
/* Fails if an enqueued frame did. */
THNEED_CHECKED thneed_status session_wait(thneed_session *session);
/* Fails after a failure, and takes the working memory again if it was released. */
THNEED_CHECKED thneed_status session_make_ready(thneed_session *session);

THNEED_CHECKED thneed_status bypasses_find(thneed_session *session);
/* Whether the caller's object may take the place of the view that this transfer names. */
bool bypass_is_possible(const thneed_session *session, const struct command *transfer, size_t view);
THNEED_CHECKED thneed_status ports_create(thneed_session *session);
void ports_destroy(thneed_session *session);
THNEED_CHECKED thneed_status ports_check(const thneed_session *session, size_t stage);
/* Gives the closed loops' inputs their first values, or the values of the frame that has just ended. */
void ports_feed_loops(thneed_session *session, bool first);
const void *session_input(const thneed_session *session, size_t input);

/* Makes each launch's kernel and binds its arguments to the session's memory. */
THNEED_CHECKED thneed_status kernels_create(thneed_session *session);
/* After a view has begun to vary. */
void kernels_note_changing(thneed_session *session);
THNEED_CHECKED thneed_status kernels_rebind(thneed_session *session, size_t command);
void kernels_destroy(thneed_session *session);

void batches_create(thneed_session *session);
void batches_destroy(thneed_session *session);

THNEED_CHECKED thneed_status branches_create(thneed_session *session);
/* Enqueues the run of branches that begins with the next command, and moves on past it. */
THNEED_CHECKED thneed_status branches_enqueue(thneed_session *session);
THNEED_CHECKED thneed_status enqueue_launch(thneed_session *session, size_t command, cl_command_queue queue,
                                            size_t wait_count, const cl_event *wait_list, cl_event *done);

/* Before and after a command that names emulated images. */
THNEED_CHECKED thneed_status emulation_load(thneed_session *session, const struct command *command);
THNEED_CHECKED thneed_status emulation_store(thneed_session *session, size_t command);
THNEED_CHECKED thneed_status emulation_load_view(thneed_session *session, size_t view);

THNEED_CHECKED thneed_status observe_launch(thneed_session *session, size_t command);

static inline cl_event *session_event(const thneed_session *session)
{
    return session->make_event ? session->make_event(session->event_data) : NULL;
}

/* Puts the next stage on the queue. Only if the caller will wait for it may a batch or a gate be used. */
THNEED_CHECKED thneed_status submit_stage(thneed_session *session, bool will_wait);
/* On the caller's out-of-order queue, makes what follows wait for what came before. */
THNEED_CHECKED thneed_status keep_order(const thneed_session *session);
