/* Runs of launches as command buffers (cl_khr_command_buffer). Where one cannot be made, the launches are
 * simply enqueued. */
#include "replay/session.h"

#include <string.h>

/* PoCL walks through all of a command buffer to add each launch. */
enum { MAX_BATCH_LENGTH = 1024 };

/* The extension is provisional. Only calls whose signatures its versions agree on are used. */
struct recorder {
    clCreateCommandBufferKHR_fn create;
    clCommandNDRangeKernelKHR_fn add_launch;
    clFinalizeCommandBufferKHR_fn finalize;
};

static bool look_up(const thneed_session *session, const char *name, void *function)
{
    void *address = clGetExtensionFunctionAddressForPlatform(session->context->device.platform, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

/* PoCL 3.1 aborts on a sampler argument in a command buffer. */
static bool takes_sampler(const struct launch *launch)
{
    EACH (argument, launch->arguments)
        if (argument->kind == ARGUMENT_SAMPLER)
            return true;
    return false;
}

static bool can_batch(const thneed_session *session, size_t command, size_t stage)
{
    return command < session->model->commands.count && session->steps[command].kernel &&
           !session->steps[command].rebinds &&
           !takes_sampler(&session->model->commands.items[command].launch) &&
           !session->model->commands.items[command].phase &&
           session->model->commands.items[command].stage == stage;
}

static void record(thneed_session *session, const struct recorder *recorder, size_t first, size_t length)
{
    cl_int code;
    cl_command_buffer_khr batch = recorder->create(1, &session->queue, NULL, &code);
    if (code != CL_SUCCESS)
        return;
    cl_sync_point_khr previous = 0, next = 0;
    for (size_t i = 0; i < length && code == CL_SUCCESS; i++, previous = next) {
        const struct launch *launch = &session->model->commands.items[first + i].launch;
        code = recorder->add_launch(batch, NULL, NULL, session->steps[first + i].kernel,
                                    (cl_uint)launch->dimensions, launch->offset, launch->global,
                                    launch->local[0] ? launch->local : NULL, i > 0, i > 0 ? &previous : NULL,
                                    &next, NULL);
    }
    if (code != CL_SUCCESS || recorder->finalize(batch) != CL_SUCCESS) {
        session->release_batch(batch);
        return;
    }
    session->steps[first].batch = batch;
    session->steps[first].batch_length = length;
}

void batches_create(thneed_session *session)
{
    if (session->submission != SUBMIT_COMMAND_BUFFER)
        return;
    struct recorder recorder;
    bool available =
        !session->memory.emulates &&
        device_has_extension(&session->memory.arena, session->context->device.id, "cl_khr_command_buffer") &&
        look_up(session, "clCreateCommandBufferKHR", &recorder.create) &&
        look_up(session, "clCommandNDRangeKernelKHR", &recorder.add_launch) &&
        look_up(session, "clFinalizeCommandBufferKHR", &recorder.finalize) &&
        look_up(session, "clEnqueueCommandBufferKHR", &session->enqueue_batch) &&
        look_up(session, "clReleaseCommandBufferKHR", &session->release_batch);
    if (!available) {
        session->submission = SUBMIT_PLAIN;
        return;
    }
    for (size_t first = 0; first < session->model->commands.count;) {
        size_t length = 0;
        while (length < MAX_BATCH_LENGTH &&
               can_batch(session, first + length, session->model->commands.items[first].stage))
            length++;
        if (length > 1)
            record(session, &recorder, first, length);
        first += max_size(length, 1);
    }
}

void batches_destroy(thneed_session *session)
{
    for (size_t i = 0; session->steps && i < session->model->commands.count; i++)
        if (session->steps[i].batch) {
            session->release_batch(session->steps[i].batch);
            session->steps[i].batch = NULL;
        }
}
