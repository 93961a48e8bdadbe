/* The one executor: the runtime and the distiller both run models through a session. */
#pragma once

#include "replay/memory.h"

#include <CL/cl_ext.h>

/* What a session keeps for each command. */
struct step {
    cl_kernel kernel;            /* its own, with the arguments bound */
    bool rebinds;                /* some argument changes from frame to frame */
    cl_command_buffer_khr batch; /* holds this launch and the next batch_length - 1 */
    size_t batch_length;
};

struct thneed_session {
    struct arena arena;
    const thneed_model *model;
    struct context *context;
    bool owns_context;
    cl_command_queue queue;
    enum submission submission;
    struct memory memory;
    struct step *steps;
    LIST(cl_sampler) samplers;
    clEnqueueCommandBufferKHR_fn enqueue_batch;
    clReleaseCommandBufferKHR_fn release_batch;

    const void **inputs; /* the caller's memory, or NULL */
    void **outputs;
    uint8_t **looped_inputs, **looped_outputs; /* our own memory, for the two ends of a closed loop */

    size_t next_stage, next_command;
    bool failed;
};

/* The context must outlive the session. A way of submitting that the device lacks falls back to plain. */
THNEED_CHECKED thneed_status session_create(struct context *context, const thneed_model *model,
                                            enum submission submission, thneed_session **session);
/* Every stage in turn, with whatever the ports point at. */
THNEED_CHECKED thneed_status session_run_all_stages(thneed_session *session);
/* A whole allocation, tightly packed. Both wait. */
THNEED_CHECKED thneed_status session_read_object(thneed_session *session, size_t allocation, cl_mem object,
                                                 void *bytes);
THNEED_CHECKED thneed_status session_write_object(thneed_session *session, size_t allocation, cl_mem object,
                                                  const void *bytes);

/* Between the session's own files: */

const void *session_input(const thneed_session *session, size_t input);
void *session_output(const thneed_session *session, size_t output);

/* Makes each launch's kernel and binds its arguments to the session's memory. */
THNEED_CHECKED thneed_status kernels_create(thneed_session *session);
THNEED_CHECKED thneed_status kernels_rebind(thneed_session *session, size_t command);
void kernels_destroy(thneed_session *session);

void batches_create(thneed_session *session);
void batches_destroy(thneed_session *session);

/* Submits the next stage and waits for it. */
THNEED_CHECKED thneed_status submit_stage(thneed_session *session);
