#include "capture/hooks/call.h"
#include "capture/hooks/hooks.h"
#include "capture/state/recording.h"

static cl_int marker_with_list(cl_command_queue queue, WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    return call_end_ordering(&call, driver.clEnqueueMarkerWithWaitList(queue, FORWARD_WAITING));
}

static cl_int barrier_with_list(cl_command_queue queue, WAITING)
{
    struct call call = CALL(COMMAND_BARRIER, false);
    return call_end_ordering(&call, driver.clEnqueueBarrierWithWaitList(queue, FORWARD_WAITING));
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                      cl_mem_migration_flags flags, WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    /* Where the device only caches a host pointer, this is a way to bring either side up to date. */
    if (objects && recorder_enter()) {
        for (cl_uint i = 0; i < count; i++)
            call_uses_host_pointer(&call, objects[i]);
        recorder_leave();
    }
    return call_end_ordering(
        &call, driver.clEnqueueMigrateMemObjects(queue, count, objects, flags, FORWARD_WAITING));
}

static cl_int marker(cl_command_queue queue, cl_event *event)
{
    struct call call = {.queue = queue, .event = event, .command.record.type = COMMAND_MARKER};
    return call_end_ordering(&call, driver.clEnqueueMarker(queue, call.event));
}

static cl_int barrier(cl_command_queue queue)
{
    struct call call = {.queue = queue, .command.record.type = COMMAND_BARRIER};
    return call_end_ordering(&call, driver.clEnqueueBarrier(queue));
}

static cl_int barrier_on_events(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    struct call call = {
        .queue = queue,
        .command = {{.type = COMMAND_BARRIER, .wait_count = events ? count : 0}, .wait_list = events}};
    return call_end_ordering(&call, driver.clEnqueueWaitForEvents(queue, count, events));
}

static cl_event create_user_event(cl_context context, cl_int *code)
{
    cl_event event = driver.clCreateUserEvent(context, code);
    if (event && recorder_enter()) {
        record_user_event(event);
        recorder_leave();
    }
    return event;
}

/* Recorded first: once the event is set, other threads may go on. */
static cl_int set_user_event(cl_event event, cl_int status)
{
    bool is_recorded = false;
    retake_blocked_writes();
    if (status <= CL_COMPLETE && recorder_enter()) {
        is_recorded = is_unset_user_event(event);
        if (is_recorded && status < 0)
            recorder_refuse(AVOID_FEATURE, "a user event that cancels commands");
        if (is_recorded)
            record_user_event_set(event);
        recorder_leave();
    }
    cl_int code = driver.clSetUserEventStatus(event, status);
    if (is_recorded && code != CL_SUCCESS)
        recorder_refuse(MEND_FAILURE, "a user event that could not be set (%d)", code);
    return code;
}

void hook_ordering(cl_icd_dispatch *table)
{
    HOOK(clEnqueueMarkerWithWaitList, marker_with_list);
    HOOK(clEnqueueBarrierWithWaitList, barrier_with_list);
    HOOK(clEnqueueMigrateMemObjects, migrate);
    HOOK(clEnqueueMarker, marker);
    HOOK(clEnqueueBarrier, barrier);
    HOOK(clEnqueueWaitForEvents, barrier_on_events);
    HOOK(clCreateUserEvent, create_user_event);
    HOOK(clSetUserEventStatus, set_user_event);
}
