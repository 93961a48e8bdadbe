#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <stdlib.h>

struct retained_event *event_retain(cl_event handle, bool take_over)
{
    if (!take_over && !ASK(clRetainEvent, handle))
        return NULL;
    struct retained_event *event = recorder_check(malloc(sizeof *event));
    if (event)
        *event = (struct retained_event){handle, 1, false, false};
    else
        driver.clReleaseEvent(handle);
    return event;
}

void event_release(struct retained_event *event)
{
    if (!event || --event->references > 0)
        return;
    driver.clReleaseEvent(event->handle);
    free(event);
}

void event_poll(struct retained_event *event)
{
    cl_int status;
    if (event->is_complete ||
        !ASK(clGetEventInfo, event->handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL))
        return;
    refuse_if_failed(status);
    if (status <= CL_RUNNING)
        event->has_started = true;
    if (status <= CL_COMPLETE)
        event->is_complete = true;
}

void refuse_if_failed(cl_int status)
{
    if (status < 0)
        recorder_refuse(MEND_FAILURE, "a command that failed on the device (%d)", status);
}
