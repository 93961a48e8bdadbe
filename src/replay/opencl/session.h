/* The OpenCL back end's part of a session. */
#pragma once

#include "replay/core/session.h"
#include "replay/opencl/storage.h"

struct view_objects {
    LIST(cl_mem) turns; /* one for each turn of the allocation's rotation */
    /* A 2D image that the device cannot lay over its buffer is an image of its own: see emulation.c. */
    bool is_emulated;
    cl_mem packed_rows; /* on their way, and afterwards the record of what the image held */
};

/* The caller's object, used in a view's place. */
struct substitute {
    cl_mem object;
    bool was_used;
};

/* Each launch has a kernel of its own, with the arguments bound. */
struct bound_kernel {
    cl_kernel handle;
    bool rebinds; /* some argument changes from frame to frame */
};

/* What is known of the caller's object at a port. */
struct binding {
    bool is_image;
    bool told_of_copy;
};

struct opencl_session {
    thneed_session core;
    struct context *context;
    bool holds_context; /* from context_acquire */
    cl_command_queue queue;
    bool is_out_of_order;
    enum submission submission;

    struct storage *storages;       /* for each allocation, as they are in the first frame */
    struct substitute *substitutes; /* for each view */
    struct bound_kernel *kernels;   /* for each command */
    struct binding *bindings;       /* for each input, and then each output */
    size_t *bypassable;             /* from bypasses_find */

    /* Only while the memory is allocated */
    struct arena allocated;
    struct view_objects *views;
    LIST(cl_sampler) samplers;
    bool emulates;

    cl_event gate;          /* holds the queue back until the next wait */
    cl_event last_enqueued; /* the end of the latest frame that nobody has waited for */

    /* For profiling: gives a place for the event of whatever is about to be enqueued. */
    cl_event *(*make_event)(void *data);
    void *event_data;
};

static inline struct opencl_session *opencl_session(const thneed_session *session)
{
    return (struct opencl_session *)session;
}

static inline struct binding *binding_at(const struct opencl_session *session, enum operation transfer,
                                         size_t port)
{
    return &session->bindings[transfer == OP_WRITE ? port : session->core.model->inputs.count + port];
}
