#include "replay/opencl/context.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct context *contexts;

static thneed_status resolve(const thneed_model *model, const thneed_session_options *options,
                             cl_context *handle, cl_device_id *device)
{
    *handle = options->context;
    *device = options->device_id;
    if (options->queue) {
        if (clGetCommandQueueInfo(options->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), handle, NULL) !=
                CL_SUCCESS ||
            clGetCommandQueueInfo(options->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), device, NULL) !=
                CL_SUCCESS)
            return FAIL(THNEED_ERROR_USAGE, "the options' queue is not a valid queue");
        if ((options->context && options->context != *handle) ||
            (options->device_id && options->device_id != *device))
            return FAIL(THNEED_ERROR_USAGE,
                        "the options' queue belongs to another context or device than they name");
    }
    if (options->device && (*handle || *device))
        return FAIL(THNEED_ERROR_USAGE,
                    "the options choose a device by name and by handle, expected one of the two");
    if (*device)
        return THNEED_OK;
    if (!*handle)
        return device_pick(options->device, model, device);
    cl_device_id devices[MAX_DEVICES];
    TRY_OPENCL(clGetContextInfo(*handle, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL),
               "query the context");
    *device = devices[0];
    return THNEED_OK;
}

static thneed_status find_or_open(const thneed_model *model, const thneed_session_options *options,
                                  struct context **found)
{
    cl_context handle;
    cl_device_id device;
    TRY(resolve(model, options, &handle, &device));
    for (*found = contexts; *found; *found = (*found)->next)
        if ((*found)->model == model && (*found)->device.id == device &&
            (handle ? (*found)->handle == handle : !(*found)->is_callers))
            return THNEED_OK;
    struct context *context;
    TRY(context_open(device, handle, model, &context));
    context->model = model;
    context->is_callers = handle != NULL;
    context->weights = NEW(&context->arena, struct storage, model->allocations.count);
    if (!context->weights) {
        context_destroy(context);
        return FAIL_MEMORY();
    }
    context->next = contexts;
    *found = contexts = context;
    return THNEED_OK;
}

thneed_status context_acquire(const thneed_model *model, const thneed_session_options *options,
                              struct context **context)
{
    pthread_mutex_lock(&lock);
    thneed_status status = find_or_open(model, options, context);
    if (status == THNEED_OK)
        (*context)->users++;
    pthread_mutex_unlock(&lock);
    return status;
}

void context_release(struct context *context)
{
    pthread_mutex_lock(&lock);
    if (--context->users == 0) {
        struct context **link = &contexts;
        while (*link != context)
            link = &(*link)->next;
        *link = context->next;
        for (size_t i = 0; i < context->model->allocations.count; i++)
            storage_destroy(&context->weights[i]);
        context_destroy(context);
    }
    pthread_mutex_unlock(&lock);
}
