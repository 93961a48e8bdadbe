#include "replay/opencl/context.h"

#include <stdlib.h>

static thneed_status open_device(struct context *context, cl_device_id id, cl_context handle)
{
    TRY(device_describe(&context->arena, id, &context->device));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)context->device.platform, 0};
    cl_int code = handle ? clRetainContext(handle) : CL_SUCCESS;
    if (!handle)
        handle = clCreateContext(properties, 1, &id, NULL, NULL, &code);
    TRY_OPENCL(code, "create a context");
    context->handle = handle;
    context->shares_host_memory = device_number(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    context->is_cpu = device_number(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    context->has_images_over_buffers =
        device_has_extension(&context->arena, id, "cl_khr_image2d_from_buffer");
    return THNEED_OK;
}

thneed_status context_open(cl_device_id device, cl_context handle, struct context **context)
{
    *context = calloc(1, sizeof **context);
    if (!*context)
        return FAIL_MEMORY();
    pthread_mutex_init(&(*context)->lock, NULL);
    thneed_status status = open_device(*context, device, handle);
    if (status != THNEED_OK) {
        context_destroy(*context);
        *context = NULL;
    }
    return status;
}

thneed_status context_create(const char *choice, const thneed_model *model, struct context **context)
{
    cl_device_id device;
    *context = NULL;
    TRY(device_pick(choice, model, &device));
    return context_open(device, NULL, context);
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
    pthread_mutex_destroy(&context->lock);
    arena_free(&context->arena);
    free(context);
}
