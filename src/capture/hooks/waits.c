#include "capture/hooks/hooks.h"
#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <stdlib.h>
#include <string.h>

static cl_int after_waiting(cl_int code)
{
    if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        refuse_if_failed(code);
    collect_completed(NULL);
    return code;
}

/* Drivers may wait here for the queue's commands, and no later call need come. */
static cl_int release_queue(cl_command_queue queue)
{
    forget_queues();
    return after_waiting(driver.clReleaseCommandQueue(queue));
}

static cl_int set_queue_property(cl_command_queue queue, cl_command_queue_properties properties,
                                 cl_bool enables, cl_command_queue_properties *old)
{
    cl_int code = driver.clSetCommandQueueProperty(queue, properties, enables, old);
    forget_queues();
    return after_waiting(code);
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
    struct memory_object *object; /* that is destroyed; held */
};

/* NULL if the app's callback can go to the driver as it is. */
static struct callback *wrap(struct callback callback, cl_mem handle)
{
    if ((!callback.on_event && !callback.on_destruction) || recorder_is_over())
        return NULL;
    struct callback *wrapped = recorder_check(malloc(sizeof *wrapped));
    if (wrapped && handle && recorder_enter()) {
        callback.object = object_hold(object_find(handle));
        recorder_leave();
    }
    if (wrapped)
        *wrapped = callback;
    return wrapped;
}

static void on_event(cl_event event, cl_int status, void *wrapped)
{
    struct callback callback = *(struct callback *)wrapped;
    free(wrapped);
    refuse_if_failed(status);
    collect_completed(status == CL_COMPLETE ? event : NULL);
    callback.on_event(event, status, callback.data);
}

static void on_destruction(cl_mem object, void *wrapped)
{
    struct callback callback = *(struct callback *)wrapped;
    free(wrapped);
    collect_completed(NULL);
    if (callback.object && recorder_enter()) {
        views_close(callback.object);
        object_let_go(callback.object);
        recorder_leave();
    }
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

/* This callback is where an app frees a host pointer, so its last snapshot must come before it. */
static cl_int set_destructor_callback(cl_mem object, memory_callback *function, void *data)
{
    struct callback *wrapped = wrap((struct callback){.on_destruction = function, .data = data}, object);
    if (!wrapped)
        return driver.clSetMemObjectDestructorCallback(object, function, data);
    return free_if_failed(driver.clSetMemObjectDestructorCallback(object, on_destruction, wrapped), wrapped);
}

void hook_waits(cl_icd_dispatch *table)
{
    HOOK(clReleaseCommandQueue, release_queue);
    HOOK(clSetCommandQueueProperty, set_queue_property);
    HOOK(clFinish, finish);
    HOOK(clWaitForEvents, wait_for_events);
    HOOK(clGetEventInfo, get_event_info);
    HOOK(clGetEventProfilingInfo, get_profiling_info);
    HOOK(clSetEventCallback, set_event_callback);
    HOOK(clSetMemObjectDestructorCallback, set_destructor_callback);
}
