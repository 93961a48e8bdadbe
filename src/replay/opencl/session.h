/* The OpenCL back end's part of a session. */
#pragma once

#include "replay/core/memory.h"
#include "replay/opencl/context.h"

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

/* A session of another back end has no objects. */
static inline bool is_on_opencl(const thneed_session *session)
{
    return session && session->backend->unbind;
}

#define NO_OBJECTS "the session runs machine code, so it has no OpenCL objects: choose a device to get them"

static inline struct opencl_session *opencl_session(const thneed_session *session)
{
    return (struct opencl_session *)session;
}

static inline struct binding *binding_at(const struct opencl_session *session, enum operation transfer,
                                         size_t port)
{
    return &session->bindings[transfer == OP_WRITE ? port : session->core.model->inputs.count + port];
}

/* The order of a session's queue, and waiting for it. */
THNEED_CHECKED thneed_status queue_open(struct opencl_session *session);
/* On the caller's out-of-order queue, makes what follows wait for what came before. */
THNEED_CHECKED thneed_status keep_order(const struct opencl_session *session);

/* As struct backend describes them. */
THNEED_CHECKED thneed_status queue_hold(thneed_session *session);
THNEED_CHECKED thneed_status queue_wait(thneed_session *session);
void queue_drain(thneed_session *session);

static inline cl_event *next_event(const struct opencl_session *session)
{
    return session->make_event ? session->make_event(session->event_data) : NULL;
}

/* A model's allocations and views as memory objects, in one session. */

/* Makes the storages that are missing, and the views. Needs the context's lock. */
THNEED_CHECKED thneed_status memory_allocate(struct opencl_session *session);
/* Frees the views, and all storages or only the working memory. No command may still be using them. */
void memory_release(struct opencl_session *session, bool all);

/* Both give the object for the present frame. */
static inline cl_mem allocation_object(const struct opencl_session *session, size_t allocation)
{
    return session
        ->storages[session_memory_owner(&session->core, allocation,
                                        session_memory_turn(&session->core, allocation))]
        .object;
}

static inline cl_mem view_object(const struct opencl_session *session, size_t view)
{
    const struct view_objects *objects = &session->views[view];
    cl_mem substitute = session->substitutes[view].object;
    size_t turn = session_memory_turn(&session->core, session->core.model->views.items[view].allocation);
    return substitute ? substitute : objects->turns.items[turn % objects->turns.count];
}

static inline bool view_object_varies(const struct opencl_session *session, size_t view)
{
    return session->views[view].turns.count > 1 || session->substitutes[view].was_used;
}

/* Each launch's kernel, with its arguments bound to the session's memory. */
THNEED_CHECKED thneed_status kernels_create(struct opencl_session *session);
/* After a view has begun to vary. */
void kernels_note_changing(struct opencl_session *session);
THNEED_CHECKED thneed_status kernels_rebind(struct opencl_session *session, size_t command);
void kernels_destroy(struct opencl_session *session);

/* Puts work on a session's queue, as struct backend describes. */
THNEED_CHECKED thneed_status enqueue_command(thneed_session *session, size_t index,
                                             const struct command *command);
THNEED_CHECKED thneed_status read_location(thneed_session *session, struct location from, void *bytes,
                                           bool waits);
THNEED_CHECKED thneed_status write_location(thneed_session *session, struct location to, const void *bytes,
                                            bool waits);

/* The caller's buffers and images at a session's ports. */
void unbind_port(thneed_session *session, enum operation transfer, size_t port);
void bindings_release(thneed_session *session);

/* 2D images over buffers, on devices without them. The buffer always holds the truth: a separate image is
 * filled from it before a command that names the view, and copied back if that may have written it. */
THNEED_CHECKED thneed_status emulation_load(struct opencl_session *session, const struct command *command);
THNEED_CHECKED thneed_status emulation_load_view(struct opencl_session *session, size_t view);
THNEED_CHECKED thneed_status emulation_store(struct opencl_session *session, size_t command);
