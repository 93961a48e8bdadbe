/* A device in use, and the programs built on it, which its sessions share. */
#pragma once

#include "base/table.h"
#include "replay/opencl/device.h"

#include <pthread.h>

struct context {
    struct arena arena;
    struct device device;
    cl_context handle;
    bool shares_host_memory, is_cpu;
    size_t pitch_alignment; /* in pixels; 0 if it has no 2D images over buffers */

    pthread_mutex_t lock;                  /* for all that follows, and the arena */
    const thneed_session_options *options; /* of the session that holds the lock, for its log */
    LIST(cl_program) programs;
    struct table program_by_identity;

    /* Only for a context that sessions share */
    const thneed_model *model;
    struct storage *weights; /* for each of the model's allocations */
    bool is_callers;
    size_t users;
    struct context *next;
};

/* model, which may be NULL, only guides the choice of device. */
THNEED_CHECKED thneed_status context_create(const char *device, const thneed_model *model,
                                            struct context **context);
void context_destroy(struct context *context);
/* In the caller's handle, unless that is NULL. */
THNEED_CHECKED thneed_status context_open(cl_device_id device, cl_context handle, struct context **context);
