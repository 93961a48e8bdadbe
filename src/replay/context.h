/* A device in use, and the programs built on it, which its sessions share. */
#pragma once

#include "base/table.h"
#include "replay/device.h"

struct context {
    struct arena arena;
    struct device device;
    cl_context handle;
    bool shares_host_memory;
    thneed_log_callback *log;
    void *log_data;
    LIST(cl_program) programs;
    struct table program_by_identity;
};

/* model, which may be NULL, only guides the choice of device. */
THNEED_CHECKED thneed_status context_create(const char *device, const thneed_model *model,
                                            struct context **context);
void context_destroy(struct context *context);
void context_log(const struct context *context, const char *format, ...) PRINTF_LIKE(2);

/* From this driver's binary if the model has one, else from source. The context keeps the result. */
THNEED_CHECKED thneed_status context_get_program(struct context *context, const thneed_model *model,
                                                 size_t index, cl_program *program);
/* The caller releases the result. extra_options are added to each of the program's own. */
THNEED_CHECKED thneed_status program_build_units(struct context *context, const struct program *program,
                                                 const char *extra_options, cl_program *built);
THNEED_CHECKED thneed_status program_get_binary(cl_program program, struct arena *arena,
                                                struct bytes *binary);
