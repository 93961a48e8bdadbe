/* Launches that say what they wait for run side by side, on an out-of-order queue beside the session's. Each
 * run of them forks from the session's queue and joins it again, so all else stays in order. */
#include "replay/session.h"

thneed_status branches_create(thneed_session *session)
{
    if (session->submission != SUBMIT_BRANCHES)
        return THNEED_OK;
    size_t count = session->model->commands.count;
    session->branch_events = NEW(&session->arena, cl_event, 2 * count);
    if (!session->branch_events)
        return FAIL_MEMORY();
    session->branch_queue = clCreateCommandQueue(session->context->handle, session->context->device.id,
                                                 CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (!session->branch_queue)
        session->submission = SUBMIT_PLAIN;
    return THNEED_OK;
}

static thneed_status enqueue_branch(thneed_session *session, size_t index, cl_event fork)
{
    const index_list *after = &session->model->commands.items[index].launch.after;
    cl_event *waits = session->branch_events + session->model->commands.count;
    waits[0] = fork;
    for (size_t i = 0; i < after->count; i++)
        waits[i] = session->branch_events[after->items[i]];
    return enqueue_launch(session, index, session->branch_queue, max_size(after->count, 1), waits,
                          &session->branch_events[index]);
}

static cl_int join(const thneed_session *session, size_t first)
{
    size_t count = session->next_command - first;
    cl_int code = clFlush(session->branch_queue);
    if (code == CL_SUCCESS)
        code = clEnqueueBarrierWithWaitList(session->queue, (cl_uint)count, session->branch_events + first,
                                            NULL);
    return code;
}

thneed_status branches_enqueue(thneed_session *session)
{
    const thneed_model *model = session->model;
    cl_event fork;
    TRY_OPENCL(clEnqueueMarkerWithWaitList(session->queue, 0, NULL, &fork), "enqueue a marker");
    clFlush(session->queue); /* another queue may wait only for what has been flushed */
    size_t first = session->next_command;
    thneed_status status;
    do {
        status = enqueue_branch(session, session->next_command, fork);
    } while (status == THNEED_OK && ++session->next_command < model->commands.count &&
             command_continues_branches(model, session->next_command));
    cl_int code = status == THNEED_OK ? join(session, first) : CL_SUCCESS;
    if (code != CL_SUCCESS)
        status = FAIL_OPENCL(code, "enqueue a barrier");
    if (status != THNEED_OK)
        clFinish(session->branch_queue);
    clReleaseEvent(fork);
    for (size_t i = first; i < session->next_command; i++)
        clReleaseEvent(session->branch_events[i]);
    return status;
}
