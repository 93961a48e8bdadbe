/* Frames and stages. */
#include "replay/session.h"

/* Gives the error of the frame that nobody has waited for, if it has failed so far. */
static cl_int forget_last_frame(thneed_session *session)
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

thneed_status session_wait(thneed_session *session)
{
    cl_int code = clFinish(session->queue), outcome = forget_last_frame(session);
    code = code == CL_SUCCESS ? outcome : code;
    session->failed |= code != CL_SUCCESS;
    TRY_OPENCL(code, "finish the frame");
    return THNEED_OK;
}

static thneed_status prepare(thneed_session *session, size_t stage)
{
    if (stage != session->next_stage && !session->failed)
        return FAIL(THNEED_ERROR_USAGE, "stage %zu is out of turn, expected stage %zu", stage,
                    session->next_stage);
    TRY(ports_check(session, stage));
    return session_make_ready(session);
}

static thneed_status submit(thneed_session *session, bool waits)
{
    thneed_status status = submit_stage(session, waits);
    if (status != THNEED_OK) {
        clFinish(session->queue); /* what was enqueued uses the caller's memory */
        session->failed = true;
        return status;
    }
    if (waits)
        TRY(session_wait(session));
    if (++session->next_stage == session->model->stage_count) {
        session->next_stage = session->next_command = 0;
        session->memory.frame++;
        ports_feed_loops(session, false);
    }
    return THNEED_OK;
}

static thneed_status run_stage(thneed_session *session, size_t stage)
{
    TRY(prepare(session, stage));
    return submit(session, true);
}

thneed_status session_run_all_stages(thneed_session *session)
{
    for (size_t stage = 0; stage < session->model->stage_count; stage++)
        TRY(run_stage(session, stage));
    return THNEED_OK;
}

static thneed_status prepare_whole_frame(thneed_session *session)
{
    if (session->model->stage_count > 1)
        return FAIL(THNEED_ERROR_USAGE, "the model has a %s: run it with thneed_session_run_stage",
                    thneed_model_host_step(session->model, 1));
    return prepare(session, 0);
}

static thneed_status run(thneed_session *session)
{
    TRY(prepare_whole_frame(session));
    return submit(session, true);
}

static thneed_status mark_end(thneed_session *session, cl_event *done)
{
    cl_event end;
    TRY_OPENCL(clEnqueueMarkerWithWaitList(session->queue, 0, NULL, &end), "enqueue a marker");
    session->failed |= forget_last_frame(session) != CL_SUCCESS;
    session->last_enqueued = end;
    TRY_OPENCL(clFlush(session->queue), "flush the queue");
    if (session->failed)
        return FAIL(THNEED_ERROR_DEVICE, "an earlier frame has failed on the device");
    if (done) {
        TRY_OPENCL(clRetainEvent(end), "retain an event");
        *done = end;
    }
    return THNEED_OK;
}

static thneed_status enqueue(thneed_session *session, size_t wait_count, const cl_event *wait_list,
                             cl_event *done)
{
    if (done)
        *done = NULL;
    TRY(prepare_whole_frame(session));
    cl_int code = wait_count
                      ? clEnqueueBarrierWithWaitList(session->queue, (cl_uint)wait_count, wait_list, NULL)
                      : CL_SUCCESS;
    if (code != CL_SUCCESS)
        return FAIL(THNEED_ERROR_USAGE, "the frame cannot wait for these events: %s",
                    opencl_error_name(code));
    TRY(submit(session, session->options.close_loops || session->observer));
    thneed_status status = mark_end(session, done);
    if (status != THNEED_OK) {
        clFinish(session->queue);
        session->failed = true;
    }
    return status;
}

thneed_status thneed_session_run(thneed_session *session)
{
    return GUARDED(session, run(session));
}

thneed_status thneed_session_run_stage(thneed_session *session, size_t stage)
{
    return GUARDED(session, run_stage(session, stage));
}

thneed_status thneed_session_enqueue(thneed_session *session, size_t wait_count, const cl_event *wait_list,
                                     cl_event *done)
{
    return GUARDED(session, enqueue(session, wait_count, wait_list, done));
}

thneed_status thneed_session_finish(thneed_session *session)
{
    return GUARDED(session, session_wait(session));
}
