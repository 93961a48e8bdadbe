/* The life of a session. */
#include "replay/session.h"

#include <stdlib.h>
#include <string.h>

bool session_enter(thneed_session *session)
{
    if (!session)
        error_set("the session is NULL");
    else if (atomic_exchange(&session->is_in_call, true))
        error_set("the session is already in a call: it cannot be re-entered from its observer, or used by "
                  "two threads at once");
    else
        return true;
    return false;
}

thneed_status session_leave(thneed_session *session, thneed_status status)
{
    if (status == THNEED_ERROR_MEMORY && session->context->model)
        explain_memory_failure(session->model, session->context, &session->options);
    session->is_in_call = false;
    return status;
}

void session_release(thneed_session *session, bool all)
{
    batches_destroy(session);
    kernels_destroy(session);
    memory_release(&session->memory, all);
}

thneed_status session_check_file(const thneed_session *session)
{
    if (!file_was_overwritten(&session->model->file))
        return THNEED_OK;
    return FAIL(THNEED_ERROR_IO, "the model's file was overwritten while in use: load it again");
}

thneed_status session_allocate(thneed_session *session)
{
    TRY(session_check_file(session));
    struct context *context = session->context;
    pthread_mutex_lock(&context->lock);
    context->options = &session->options;
    thneed_status status = memory_allocate(&session->memory, context, session->options.trust_weights);
    if (status == THNEED_OK)
        status = kernels_create(session);
    context->options = NULL;
    pthread_mutex_unlock(&context->lock);
    if (status == THNEED_OK)
        batches_create(session);
    return status;
}

static void abandon_frames(thneed_session *session)
{
    if (session->last_enqueued && session_wait(session) != THNEED_OK)
        session->failed = true;
    session_release(session, true);
    free((void *)session->parked.data);
    session->parked = (struct bytes){0};
}

thneed_status session_reset(thneed_session *session)
{
    abandon_frames(session);
    session->next_stage = session->next_command = session->memory.frame = 0;
    session->is_released = false;
    thneed_status status = session_allocate(session);
    if (status == THNEED_OK)
        ports_feed_loops(session, true);
    session->failed = status != THNEED_OK;
    return status;
}

thneed_status thneed_session_reset(thneed_session *session)
{
    return GUARDED(session, session_reset(session));
}

static thneed_status open_queue(thneed_session *session)
{
    cl_command_queue queue = session->options.queue;
    cl_int code = queue ? clRetainCommandQueue(queue) : CL_SUCCESS;
    if (!queue)
        queue = clCreateCommandQueue(session->context->handle, session->context->device.id, 0, &code);
    TRY_OPENCL(code, "create a queue");
    session->queue = queue;
    cl_command_queue_properties properties = 0;
    TRY_OPENCL(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL),
               "query the queue");
    session->is_out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    return THNEED_OK;
}

static thneed_status set_up(thneed_session *session)
{
    const char *folder = session->options.dump_folder;
    session->options.dump_folder = folder ? arena_format(&session->arena, "%s", folder) : NULL;
    session->options.device = NULL;
    session->steps = NEW(&session->arena, struct step, session->model->commands.count);
    if (!session->steps || (folder && !session->options.dump_folder))
        return FAIL_MEMORY();
    TRY(memory_prepare(&session->memory, &session->arena, session->model));
    TRY(ports_create(session));
    TRY(open_queue(session));
    TRY(branches_create(session));
    return session_reset(session);
}

static void free_session(thneed_session *session)
{
    abandon_frames(session);
    ports_destroy(session);
    if (session->branch_queue)
        clReleaseCommandQueue(session->branch_queue);
    if (session->queue)
        clReleaseCommandQueue(session->queue);
    arena_free(&session->arena);
    free(session);
}

static thneed_status create(struct context *context, const thneed_model *model, enum submission submission,
                            const thneed_session_options *options, thneed_session **created)
{
    thneed_session *session = calloc(1, sizeof *session);
    if (!session)
        return FAIL_MEMORY();
    *session =
        (thneed_session){.model = model, .options = *options, .context = context, .submission = submission};
    thneed_status status = set_up(session);
    if (status == THNEED_OK)
        *created = session;
    else
        free_session(session);
    return status;
}

thneed_status session_create(struct context *context, const thneed_model *model, enum submission submission,
                             thneed_session **session)
{
    *session = NULL;
    return create(context, model, submission, &(thneed_session_options){0}, session);
}

/* A program built against another version has a shorter or a longer struct. */
static thneed_status read_options(const thneed_session_options *given, thneed_session_options *options)
{
    *options = (thneed_session_options){0};
    if (!given)
        return THNEED_OK;
    if (given->struct_size < sizeof given->struct_size)
        return FAIL(THNEED_ERROR_USAGE, "the options' struct_size is not set");
    size_t known = min_size(given->struct_size, sizeof *options);
    if (!bytes_all_equal((struct bytes){(const uint8_t *)given + known, given->struct_size - known}, 0))
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "the options use a field that needs a newer version than " THNEED_VERSION);
    memcpy(options, given, known);
    return THNEED_OK;
}

thneed_status thneed_session_create(const thneed_model *model, const thneed_session_options *given,
                                    thneed_session **session)
{
    if (!model || !session)
        return FAIL(THNEED_ERROR_USAGE, "thneed_session_create was given NULL");
    *session = NULL;
    thneed_session_options options;
    TRY(read_options(given, &options));
    struct context *context = NULL;
    thneed_status status = context_acquire(model, &options, &context);
    if (status == THNEED_OK) {
        size_t target = device_find_target(&context->device, model);
        status =
            create(context, model, target == NONE ? SUBMIT_PLAIN : model->targets.items[target].submission,
                   &options, session);
    }
    if (status == THNEED_ERROR_MEMORY)
        explain_memory_failure(model, context, &options);
    if (status != THNEED_OK && context)
        context_release(context);
    return status;
}

void thneed_session_destroy(thneed_session *session)
{
    if (!session || !session_enter(session))
        return;
    struct context *context = session->context;
    free_session(session);
    if (context->model)
        context_release(context);
}

cl_context thneed_session_context(const thneed_session *session)
{
    return session ? session->context->handle : NULL;
}

cl_command_queue thneed_session_queue(const thneed_session *session)
{
    return session ? session->queue : NULL;
}

static struct place place_of_allocation(const thneed_session *session, size_t index, cl_mem object)
{
    const struct allocation *allocation = &session->model->allocations.items[index];
    return whole_place(object, &allocation->image, allocation->size);
}

thneed_status session_read_object(thneed_session *session, size_t allocation, cl_mem object, void *bytes)
{
    return read_and_wait(session->queue, place_of_allocation(session, allocation, object), bytes);
}

thneed_status session_write_object(thneed_session *session, size_t allocation, cl_mem object,
                                   const void *bytes)
{
    return write_and_wait(session->queue, place_of_allocation(session, allocation, object), bytes);
}
