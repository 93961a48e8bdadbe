/* Markers, barriers, user events, and every way in which an app learns that a command is done. */
#include "capture/completion.h"

#include <stdlib.h>
#include <string.h>

static cl_int end_ordering(struct call *call, cl_int code)
{
    if (call_succeeded(call, code)) {
        call_record(call, NULL, 0);
        call_end(call, false);
    }
    return code;
}

static cl_int marker_with_list(cl_command_queue queue, WAITING)
{
    struct call call = CALL(COMMAND_MARKER);
    return end_ordering(&call, driver.clEnqueueMarkerWithWaitList(queue, FORWARD_WAITING));
}

static cl_int barrier_with_list(cl_command_queue queue, WAITING)
{
    struct call call = CALL(COMMAND_BARRIER);
    return end_ordering(&call, driver.clEnqueueBarrierWithWaitList(queue, FORWARD_WAITING));
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                      cl_mem_migration_flags flags, WAITING)
{
    struct call call = CALL(COMMAND_MARKER);
    /* Where the device only caches a host pointer, this is a way to bring either side up to date. */
    if (objects && recorder_enter()) {
        for (cl_uint i = 0; i < count; i++)
            call_uses_host_pointer(&call, objects[i]);
        recorder_leave();
    }
    return end_ordering(&call,
                        driver.clEnqueueMigrateMemObjects(queue, count, objects, flags, FORWARD_WAITING));
}

static cl_int marker(cl_command_queue queue, cl_event *event)
{
    struct call call = {.queue = queue, .event = event, .record.type = COMMAND_MARKER};
    return end_ordering(&call, driver.clEnqueueMarker(queue, call.event));
}

static cl_int barrier(cl_command_queue queue)
{
    struct call call = {.queue = queue, .record.type = COMMAND_BARRIER};
    return end_ordering(&call, driver.clEnqueueBarrier(queue));
}

static cl_int barrier_on_events(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    struct call call = {
        .queue = queue, .wait_count = count, .wait_list = events, .record.type = COMMAND_BARRIER};
    return end_ordering(&call, driver.clEnqueueWaitForEvents(queue, count, events));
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
    retake_gated_writes();
    if (status <= CL_COMPLETE && recorder_enter()) {
        is_recorded = is_unset_user_event(event);
        if (is_recorded && status < 0)
            recorder_refuse("a user event that cancels commands");
        if (is_recorded)
            record_user_event_set(event);
        recorder_leave();
    }
    cl_int code = driver.clSetUserEventStatus(event, status);
    if (is_recorded && code != CL_SUCCESS)
        recorder_refuse("a user event that could not be set (%d)", code);
    return code;
}

static cl_int after_waiting(cl_int code)
{
    if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        refuse_if_failed(code);
    take_completed();
    return code;
}

/* Drivers may wait here for the queue's commands, and no later call need come. */
static cl_int release_queue(cl_command_queue queue)
{
    return after_waiting(driver.clReleaseCommandQueue(queue));
}

static cl_int finish(cl_command_queue queue)
{
    return after_waiting(driver.clFinish(queue));
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return after_waiting(driver.clWaitForEvents(count, events));
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void *value,
                             size_t *size_needed)
{
    cl_int code = driver.clGetEventInfo(event, name, size, value, size_needed);
    if (name != CL_EVENT_COMMAND_EXECUTION_STATUS)
        return code;
    cl_int status = CL_COMPLETE;
    if (code == CL_SUCCESS && value)
        memcpy(&status, value, sizeof status);
    refuse_if_failed(status);
    return after_waiting(code);
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t size, void *value,
                                 size_t *size_needed)
{
    return after_waiting(driver.clGetEventProfilingInfo(event, name, size, value, size_needed));
}

struct callback {
    event_callback *on_event;
    memory_callback *on_destruction;
    void *data;
    struct memory_object object; /* that is destroyed, as it was when the callback was set */
};

/* NULL if the app's callback can go to the driver as it is. */
static struct callback *wrap(struct callback callback, cl_mem handle)
{
    if ((!callback.on_event && !callback.on_destruction) || !recorder_enter())
        return NULL;
    struct callback *wrapped = recorder_check(malloc(sizeof *wrapped));
    if (memory_find(handle))
        callback.object = *memory_find(handle);
    if (wrapped)
        *wrapped = callback;
    recorder_leave();
    return wrapped;
}

static struct callback unwrap(struct callback *wrapped)
{
    struct callback callback = *wrapped;
    free(wrapped);
    return callback;
}

static void on_event(cl_event event, cl_int status, void *wrapped)
{
    struct callback callback = unwrap(wrapped);
    refuse_if_failed(status);
    take_completed_with(status == CL_COMPLETE ? event : NULL);
    callback.on_event(event, status, callback.data);
}

static void on_destruction(cl_mem object, void *wrapped)
{
    struct callback callback = unwrap(wrapped);
    take_completed();
    close_windows(&callback.object);
    callback.on_destruction(object, callback.data);
}

static cl_int free_if_failed(cl_int code, struct callback *wrapped)
{
    if (code != CL_SUCCESS)
        free(wrapped);
    return code;
}

static cl_int set_event_callback(cl_event event, cl_int status, event_callback *function, void *data)
{
    struct callback *wrapped = wrap((struct callback){.on_event = function, .data = data}, NULL);
    if (!wrapped)
        return driver.clSetEventCallback(event, status, function, data);
    return free_if_failed(driver.clSetEventCallback(event, status, on_event, wrapped), wrapped);
}

/* This callback is where an app frees a host pointer, so the last look must come before it. */
static cl_int set_destructor_callback(cl_mem object, memory_callback *function, void *data)
{
    struct callback *wrapped = wrap((struct callback){.on_destruction = function, .data = data}, object);
    if (!wrapped)
        return driver.clSetMemObjectDestructorCallback(object, function, data);
    return free_if_failed(driver.clSetMemObjectDestructorCallback(object, on_destruction, wrapped), wrapped);
}

void hook_synchronization(cl_icd_dispatch *table)
{
    HOOK(clEnqueueMarkerWithWaitList, marker_with_list);
    HOOK(clEnqueueBarrierWithWaitList, barrier_with_list);
    HOOK(clEnqueueMigrateMemObjects, migrate);
    HOOK(clEnqueueMarker, marker);
    HOOK(clEnqueueBarrier, barrier);
    HOOK(clEnqueueWaitForEvents, barrier_on_events);
    HOOK(clCreateUserEvent, create_user_event);
    HOOK(clSetUserEventStatus, set_user_event);
    HOOK(clReleaseCommandQueue, release_queue);
    HOOK(clFinish, finish);
    HOOK(clWaitForEvents, wait_for_events);
    HOOK(clGetEventInfo, get_event_info);
    HOOK(clGetEventProfilingInfo, get_profiling_info);
    HOOK(clSetEventCallback, set_event_callback);
    HOOK(clSetMemObjectDestructorCallback, set_destructor_callback);
}
