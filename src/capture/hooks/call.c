#include "capture/hooks/call.h"

#include "capture/state/recording.h"

void call_needs_event(struct call *call)
{
    call->needs_event = true;
    if (!call->event)
        call->event = &call->own_event;
}

static void use_views(struct call *call, cl_mem handle, size_t offset, size_t size, bool maps_too)
{
    const struct memory_object *object = object_find(handle);
    if (!object)
        return;
    size_t start = add_sizes(object->span.start, offset);
    struct span span = {start, min_size(add_sizes(start, size), object->span.end)};
    for (struct host_view *view = object->storage->views; view; view = view->next) {
        if (!spans_overlap(view->span, span) || (view->map_flags && !maps_too))
            continue;
        struct view_use *use = RECORDER_APPEND(call->uses);
        if (!use)
            return;
        call_needs_event(call);
        *use = (struct view_use){view, view_begin_use(view)};
    }
}

void call_uses(struct call *call, cl_mem handle, size_t offset, size_t size)
{
    use_views(call, handle, offset, size, true);
}

void call_uses_host_pointer(struct call *call, cl_mem handle)
{
    use_views(call, handle, 0, SIZE_MAX, false);
}

bool call_succeeded(struct call *call, cl_int code)
{
    if (code == CL_SUCCESS) {
        describe_queue(call->queue, &call->command.record);
        if (call->needs_event)
            call->enqueued.event = event_retain(*call->event, call->own_event != NULL);
    } else if (call->own_event) {
        driver.clReleaseEvent(call->own_event); /* of a blocking command that was enqueued and then failed */
    }
    if (!recorder_enter()) {
        event_release(call->enqueued.event);
        collect_completed(NULL);
        return false;
    }
    if (code == CL_SUCCESS)
        return true;
    EACH (use, call->uses)
        view_end_use(use->view, false);
    recorder_leave();
    if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        refuse_if_failed(code);
    return false;
}

const struct memory_object *call_object(cl_mem handle)
{
    const struct memory_object *object = object_find(handle);
    if (!object)
        recorder_refuse("a memory object that it had released, or that no recorded call made");
    return object;
}

void call_record(struct call *call)
{
    call->enqueued.id = record_enqueued(&call->command, call->event);
}

void call_end(struct call *call)
{
    EACH (use, call->uses)
        expect_end_of_use(&call->enqueued, use->view, use->write);
    recorder_leave();
    event_release(call->enqueued.event);
    if (call->enqueued.blocking)
        collect_completed(NULL);
}
