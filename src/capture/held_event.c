#include "capture/held_event.h"

#include "capture/recorder.h"

#include <stdlib.h>

struct held_event *event_hold(cl_event event, bool is_given)
{
    if (!is_given && !ASK(clRetainEvent, event))
        return NULL;
    struct held_event *held = recorder_check(malloc(sizeof *held));
    if (held)
        *held = (struct held_event){event, 1, false, false};
    else
        driver.clReleaseEvent(event);
    return held;
}

void event_drop(struct held_event *held)
{
    if (!held || --held->holders > 0)
        return;
    driver.clReleaseEvent(held->event);
    free(held);
}

void event_poll(struct held_event *held)
{
    cl_int status;
    if (held->is_complete ||
        !ASK(clGetEventInfo, held->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL))
        return;
    refuse_if_failed(status);
    if (status <= CL_RUNNING)
        held->has_started = true;
    if (status <= CL_COMPLETE)
        held->is_complete = true;
}

void refuse_if_failed(cl_int status)
{
    if (status < 0)
        recorder_refuse("a command that failed on the device (%d)", status);
}
