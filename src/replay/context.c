#include "replay/context.h"

#include <stdarg.h>
#include <stdlib.h>

static thneed_status open_device(struct context *context, const char *device, const thneed_model *model)
{
    TRY(device_pick(&context->arena, device, model, &context->device));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)context->device.platform, 0};
    cl_int code;
    context->handle = clCreateContext(properties, 1, &context->device.id, NULL, NULL, &code);
    TRY_OPENCL(code, "create a context");
    cl_bool unified = CL_FALSE;
    clGetDeviceInfo(context->device.id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL);
    context->shares_host_memory = unified;
    return THNEED_OK;
}

thneed_status context_create(const char *device, const thneed_model *model, struct context **created)
{
    struct context *context = calloc(1, sizeof *context);
    thneed_status status = context ? open_device(context, device, model) : FAIL_MEMORY();
    if (status != THNEED_OK) {
        context_destroy(context);
        context = NULL;
    }
    *created = context;
    return status;
}

void context_destroy(struct context *context)
{
    if (!context)
        return;
    EACH (program, context->programs)
        if (*program)
            clReleaseProgram(*program);
    if (context->handle)
        clReleaseContext(context->handle);
    arena_free(&context->arena);
    free(context);
}

void context_log(const struct context *context, const char *format, ...)
{
    if (!context->log)
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    context->log(context->log_data, line);
}
