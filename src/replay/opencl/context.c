#include "replay/opencl/context.h"

#include <stdlib.h>

/* Those hints that the device knows, as a list of properties. False if there are none. */
static bool list_hints(struct context *context, const struct hints *hints, bool of_queue,
                       cl_ulong list[HINT_LIST_SIZE])
{
    size_t count = 0;
    for (size_t i = 0; i < HINT_COUNT; i++)
        if (hints->values[i] && hint_kinds[i].is_of_queue == of_queue &&
            device_has_extension(&context->arena, context->device.id, hint_kinds[i].extension)) {
            list[count++] = hint_kinds[i].property;
            list[count++] = hints->values[i];
        }
    list[count] = 0;
    return count > 0;
}

/* A driver may deny a hint, as it may a high priority to a process without the right to it. */
static cl_context create_handle(struct context *context, const struct hints *hints, cl_int *code)
{
    cl_context_properties properties[2 + HINT_LIST_SIZE] = {CL_CONTEXT_PLATFORM,
                                                            (cl_context_properties)context->device.platform};
    cl_ulong wishes[HINT_LIST_SIZE];
    bool has_wishes = list_hints(context, hints, false, wishes);
    for (size_t i = 0; wishes[i]; i++)
        properties[2 + i] = (cl_context_properties)wishes[i];
    cl_context handle =
        has_wishes ? clCreateContext(properties, 1, &context->device.id, NULL, NULL, code) : NULL;
    properties[2] = 0;
    return handle ? handle : clCreateContext(properties, 1, &context->device.id, NULL, NULL, code);
}

cl_command_queue context_create_queue(const struct context *context, cl_int *code)
{
    cl_command_queue queue = NULL;
    if (context->queue_hints[0])
        queue = clCreateCommandQueueWithProperties(context->handle, context->device.id, context->queue_hints,
                                                   code);
    return queue ? queue : clCreateCommandQueue(context->handle, context->device.id, 0, code);
}

static thneed_status open_device(struct context *context, cl_device_id id, cl_context handle,
                                 const struct hints *hints)
{
    TRY(device_describe(&context->arena, id, &context->device));
    list_hints(context, hints, true, context->queue_hints);
    cl_int code = handle ? clRetainContext(handle) : CL_SUCCESS;
    if (!handle)
        handle = create_handle(context, hints, &code);
    TRY_OPENCL(code, "create a context");
    context->handle = handle;
    context->shares_host_memory = device_number(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    context->is_cpu = device_number(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    context->has_images_over_buffers =
        device_has_extension(&context->arena, id, "cl_khr_image2d_from_buffer");
    return THNEED_OK;
}

thneed_status context_open(cl_device_id device, cl_context handle, const thneed_model *model,
                           struct context **context)
{
    *context = calloc(1, sizeof **context);
    if (!*context)
        return FAIL_MEMORY();
    pthread_mutex_init(&(*context)->lock, NULL);
    thneed_status status = open_device(*context, device, handle, model ? &model->hints : &(struct hints){0});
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
    return context_open(device, NULL, model, context);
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
