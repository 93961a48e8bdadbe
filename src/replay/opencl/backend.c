#include "replay/opencl/backend.h"

#include "replay/opencl/session.h"

#include <stdlib.h>

static thneed_status allocate(thneed_session *core)
{
    struct opencl_session *session = opencl_session(core);
    struct context *context = session->context;
    pthread_mutex_lock(&context->lock);
    context->options = &core->options;
    thneed_status status = memory_allocate(session);
    if (status == THNEED_OK)
        status = kernels_create(session);
    context->options = NULL;
    pthread_mutex_unlock(&context->lock);
    return status;
}

static void release(thneed_session *core, bool all)
{
    struct opencl_session *session = opencl_session(core);
    if (session->last_enqueued)
        queue_drain(core);
    kernels_destroy(session);
    memory_release(session, all);
}

static void close_session(thneed_session *core)
{
    struct opencl_session *session = opencl_session(core);
    bindings_release(core);
    if (session->queue)
        clReleaseCommandQueue(session->queue);
    if (session->holds_context)
        context_release(session->context);
}

static void describe_context(const struct context *context, struct device_facts *facts)
{
    cl_device_id id = context->device.id;
    *facts = (struct device_facts){context->device.target,
                                   device_number(id, CL_DEVICE_GLOBAL_MEM_SIZE),
                                   device_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                                   device_number(id, CL_DEVICE_LOCAL_MEM_SIZE),
                                   device_number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                                   .shares_host_memory = context->shares_host_memory};
}

static void describe(const thneed_session *session, struct device_facts *facts)
{
    describe_context(opencl_session(session)->context, facts);
}

static const struct backend opencl_backend = {
    .allocate = allocate,
    .release = release,
    .close = close_session,
    .hold = queue_hold,
    .enqueue = enqueue_command,
    .wait = queue_wait,
    .drain = queue_drain,
    .read = read_location,
    .write = write_location,
    .unbind = unbind_port,
    .describe = describe,
};

static thneed_status set_up(struct opencl_session *session)
{
    thneed_session *core = &session->core;
    const thneed_model *model = core->model;
    TRY(session_start(core));
    session->storages = NEW(&core->arena, struct storage, model->allocations.count);
    session->substitutes = NEW(&core->arena, struct substitute, model->views.count);
    session->kernels = NEW(&core->arena, struct bound_kernel, model->commands.count);
    session->bindings = NEW(&core->arena, struct binding, model->inputs.count + model->outputs.count);
    if (!session->storages || !session->substitutes || !session->kernels || !session->bindings)
        return FAIL_MEMORY();
    TRY(bypasses_find(core, &session->bypassable));
    TRY(queue_open(session));
    return session_reset(core);
}

static thneed_status create(struct context *context, const thneed_model *model, enum submission submission,
                            const thneed_session_options *options, thneed_session **created)
{
    struct opencl_session *session = calloc(1, sizeof *session);
    if (!session)
        return FAIL_MEMORY();
    session->core.model = model;
    session->core.options = *options;
    session->core.backend = &opencl_backend;
    session->core.device = &context->device.target;
    session->context = context;
    session->submission = submission;
    thneed_status status = set_up(session);
    if (status == THNEED_OK)
        *created = &session->core;
    else
        thneed_session_destroy(&session->core);
    return status;
}

thneed_status session_create(struct context *context, const thneed_model *model, enum submission submission,
                             thneed_session **session)
{
    *session = NULL;
    TRY(create(context, model, submission, &(thneed_session_options){0}, session));
    (*session)->selection = ALL_ENTRIES;
    return THNEED_OK;
}

thneed_status opencl_session_open(const thneed_model *model, const thneed_session_options *options,
                                  thneed_session **session)
{
    struct context *context = NULL;
    thneed_status status = context_acquire(model, options, &context);
    if (status == THNEED_OK) {
        size_t target = device_find_target(&context->device, model);
        status =
            create(context, model, target == NONE ? SUBMIT_PLAIN : model->targets.items[target].submission,
                   options, session);
    }
    if (status == THNEED_OK) {
        (*session)->reports_memory = opencl_session(*session)->holds_context = true;
        return status;
    }
    if (status == THNEED_ERROR_MEMORY) {
        struct device_facts facts;
        if (context)
            describe_context(context, &facts);
        explain_memory_failure(model, context ? &facts : NULL, options);
    }
    if (context)
        context_release(context);
    return status;
}

cl_context thneed_session_context(const thneed_session *session)
{
    return is_on_opencl(session) ? opencl_session(session)->context->handle : NULL;
}
