#include "replay/opencl/session.h"

thneed_status queue_open(struct opencl_session *session)
{
    cl_command_queue queue = session->core.options.queue;
    cl_int code = queue ? clRetainCommandQueue(queue) : CL_SUCCESS;
    if (!queue)
        queue = context_create_queue(session->context, &code);
    TRY_OPENCL(code, "create a queue");
    session->queue = queue;
    cl_command_queue_properties properties = 0;
    TRY_OPENCL(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL),
               "query the queue");
    session->is_out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    return THNEED_OK;
}

thneed_status keep_order(const struct opencl_session *session)
{
    if (session->is_out_of_order)
        TRY_OPENCL(clEnqueueBarrierWithWaitList(session->queue, 0, NULL, NULL), "enqueue a barrier");
    return THNEED_OK;
}

/* Holding the queue until the stage is all there spares some drivers a wake-up for every launch. */
thneed_status queue_hold(thneed_session *core)
{
    struct opencl_session *session = opencl_session(core);
    /* Emulation may wait in mid-frame. */
    if (session->submission != SUBMIT_GATED || session->emulates || session->is_out_of_order)
        return THNEED_OK;
    cl_int code;
    session->gate = clCreateUserEvent(session->context->handle, &code);
    TRY_OPENCL(code, "create an event");
    TRY_OPENCL(clEnqueueBarrierWithWaitList(session->queue, 1, &session->gate, NULL), "enqueue a barrier");
    return THNEED_OK;
}

static cl_int open_gate(struct opencl_session *session)
{
    if (!session->gate)
        return CL_SUCCESS;
    cl_int code = clSetUserEventStatus(session->gate, CL_COMPLETE);
    clReleaseEvent(session->gate);
    session->gate = NULL;
    return code;
}

/* Gives the error of the frame that nobody has waited for, if it has failed so far. */
static cl_int forget_last_frame(struct opencl_session *session)
{
    cl_int outcome = CL_COMPLETE, code = CL_SUCCESS;
    if (session->last_enqueued) {
        code = clGetEventInfo(session->last_enqueued, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome,
                              &outcome, NULL);
        clReleaseEvent(session->last_enqueued);
        session->last_enqueued = NULL;
    }
    return outcome < 0 ? outcome : code;
}

static cl_int finish(struct opencl_session *session)
{
    cl_int of_gate = open_gate(session), of_queue = clFinish(session->queue);
    /* On Mesa 22's rusticl, clFinish does not wait for commands that have been flushed. */
    cl_int of_wait = session->last_enqueued && of_gate == CL_SUCCESS
                         ? clWaitForEvents(1, &session->last_enqueued)
                         : CL_SUCCESS;
    cl_int of_frame = forget_last_frame(session);
    return of_gate != CL_SUCCESS    ? of_gate
           : of_queue != CL_SUCCESS ? of_queue
           : of_frame != CL_SUCCESS ? of_frame
                                    : of_wait;
}

thneed_status queue_wait(thneed_session *session)
{
    TRY_OPENCL(finish(opencl_session(session)), "finish the frame");
    return THNEED_OK;
}

void queue_drain(thneed_session *session)
{
    finish(opencl_session(session));
}

static thneed_status mark_end(struct opencl_session *session, cl_event *done)
{
    cl_event end;
    TRY_OPENCL(clEnqueueMarkerWithWaitList(session->queue, 0, NULL, &end), "enqueue a marker");
    bool has_failed = forget_last_frame(session) != CL_SUCCESS;
    session->last_enqueued = end;
    TRY_OPENCL(clFlush(session->queue), "flush the queue");
    if (has_failed)
        return FAIL(THNEED_ERROR_DEVICE, "an earlier frame has failed on the device");
    if (done) {
        TRY_OPENCL(clRetainEvent(end), "retain an event");
        *done = end;
    }
    return THNEED_OK;
}

static thneed_status enqueue_frame(thneed_session *core, size_t wait_count, const cl_event *wait_list,
                                   cl_event *done)
{
    struct opencl_session *session = opencl_session(core);
    if (done)
        *done = NULL;
    if (!is_on_opencl(core) && (wait_count || done))
        return FAIL(THNEED_ERROR_USAGE, NO_OBJECTS);
    TRY(session_prepare_frame(core));
    if (!is_on_opencl(core))
        return session_submit_stage(core, true);
    cl_int code = wait_count
                      ? clEnqueueBarrierWithWaitList(session->queue, (cl_uint)wait_count, wait_list, NULL)
                      : CL_SUCCESS;
    if (code != CL_SUCCESS)
        return FAIL(THNEED_ERROR_USAGE, "the frame cannot wait for these events: %s",
                    opencl_error_name(code).text);
    TRY(session_submit_stage(core, core->options.close_loops || core->observer || core->waits_always));
    return session_abandon_if_failed(core, mark_end(session, done));
}

thneed_status thneed_session_enqueue(thneed_session *session, size_t wait_count, const cl_event *wait_list,
                                     cl_event *done)
{
    return GUARDED(session, enqueue_frame(session, wait_count, wait_list, done));
}

cl_command_queue thneed_session_queue(const thneed_session *session)
{
    return is_on_opencl(session) ? opencl_session(session)->queue : NULL;
}
