/* A device in use, and the programs built on it, which its sessions share. */
#pragma once

#include "base/table.h"
#include "replay/opencl/device.h"

#include <pthread.h>

enum { HINT_LIST_SIZE = 2 * HINT_COUNT + 1 };

struct context {
    struct arena arena;
    struct device device;
    cl_context handle;
    cl_ulong queue_hints[HINT_LIST_SIZE];
    bool shares_host_memory, is_cpu;
    bool has_images_over_buffers; /* in 2D */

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

/* model, which may be NULL, only guides the choice of device, and gives hints. */
THNEED_CHECKED thneed_status context_create(const char *device, const thneed_model *model,
                                            struct context **context);
void context_destroy(struct context *context);
/* In the caller's handle, unless that is NULL. */
THNEED_CHECKED thneed_status context_open(cl_device_id device, cl_context handle, const thneed_model *model,
                                          struct context **context);
/* In order, with the hints. */
cl_command_queue context_create_queue(const struct context *context, cl_int *code);

/* The context that a model's sessions on one device, and in one OpenCL context, have in common. */

/* The one that this model's other sessions use for these options, or a new one. */
THNEED_CHECKED thneed_status context_acquire(const thneed_model *model, const thneed_session_options *options,
                                             struct context **context);
void context_release(struct context *context);

/* Building a model's programs. */

/* From this driver's binary if the model has one, else from source. The context keeps the result. */
THNEED_CHECKED thneed_status context_get_program(struct context *context, const thneed_model *model,
                                                 size_t index, cl_program *program);
/* Some drivers compile only here, so this may still turn to the source. *program is NULL, or what an earlier
 * call left. */
THNEED_CHECKED thneed_status context_create_kernel(struct context *context, const thneed_model *model,
                                                   const struct launch *launch, cl_program *program,
                                                   cl_kernel *kernel);
/* The caller releases the result. extra_options are added to each of the program's own. */
THNEED_CHECKED thneed_status program_build_units(struct context *context, const struct program *program,
                                                 const char *extra_options, cl_program *built);

/* One allocation on a device. */
struct storage {
    cl_mem object;
    struct mapping *mapping; /* the host memory behind it, if it is ours */
};

extern const cl_mem_flags access_flags[ACCESS_COUNT];

/* With the bytes that it has before the first frame. */
THNEED_CHECKED thneed_status storage_create(struct context *context, const thneed_model *model,
                                            size_t allocation, struct storage *storage);
/* No command that uses it may still be running. */
void storage_destroy(struct storage *storage);

/* Over the buffer, or from the bytes, or neither. */
THNEED_CHECKED thneed_status image_create(struct context *context, const struct image_layout *image,
                                          cl_mem_flags flags, cl_mem buffer, void *bytes, cl_mem *object);

/* Names what a device lacks for a model. Each fails only if it finds such a thing. */
THNEED_CHECKED thneed_status check_image_support(struct context *context, const struct image_layout *image,
                                                 cl_mem_flags flags);
/* For a program that failed to build. A source may enable an extension only where it exists, so this cannot
 * be asked beforehand. */
THNEED_CHECKED thneed_status check_extensions(struct context *context, const struct program *program);
/* With the kernel's local memory arguments set. */
THNEED_CHECKED thneed_status check_work_group(const struct context *context, cl_kernel kernel,
                                              const struct launch *launch);

/* The names of the constants from CL_R and from CL_SNORM_INT8 on, which run without a gap, between spaces. */
extern const char channel_orders[], channel_types[];
