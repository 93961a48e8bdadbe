#include "capture/hooks/call.h"

#include "capture/state/recording.h"

#include <stdlib.h>

void call_needs_event(struct call *call)
{
    call->needs_event = true;
    if (!call->event)
        call->event = &call->own_event;
}

static void use_views(struct call *call, const struct memory_object *object, size_t offset, size_t size,
                      bool maps_too)
{
    if (!object || !object->references || !object->root->views)
        return;
    size_t start = add_sizes(object->span.start, offset);
    struct span span = {start, min_size(add_sizes(start, size), object->span.end)};
    for (struct host_view *view = object->root->views; view; view = view->next) {
        if (!spans_overlap(view->span, span) || (view->map_flags && !maps_too))
            continue;
        struct view_use *uses = recorder_check(realloc(call->uses, (call->use_count + 1) * sizeof *uses));
        if (!uses)
            return;
        call->uses = uses;
        call_needs_event(call);
        uses[call->use_count++] = (struct view_use){view_hold(view), view_begin_use(view)};
    }
}

static void end_uses(struct call *call, bool was_enqueued)
{
    for (const struct view_use *use = call->uses; use && use < call->uses + call->use_count; use++) {
        if (was_enqueued)
            expect_end_of_use(&call->enqueued, use->view, use->write);
        else
            view_end_use(use->view, false);
        view_let_go(use->view);
    }
    free(call->uses);
}

void call_uses_object(struct call *call, const struct memory_object *object)
{
    use_views(call, object, 0, SIZE_MAX, true);
}

void call_uses(struct call *call, cl_mem handle, size_t offset, size_t size)
{
    use_views(call, object_find(handle), offset, size, true);
}

void call_uses_host_pointer(struct call *call, cl_mem handle)
{
    use_views(call, object_find(handle), 0, SIZE_MAX, false);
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
        free(call->uses);
        event_release(call->enqueued.event);
        collect_completed(NULL);
        return false;
    }
    if (code == CL_SUCCESS)
        return true;
    end_uses(call, false);
    recorder_leave();
    if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        refuse_if_failed(code);
    return false;
}

struct memory_object *call_object(cl_mem handle)
{
    struct memory_object *object = object_find(handle);
    if (!object)
        recorder_refuse(START_EARLIER, UNKNOWN_OBJECT);
    return object;
}

void call_record(struct call *call)
{
    call->enqueued.serial = record_enqueued(&call->command, call->event);
}

void call_end(struct call *call)
{
    end_uses(call, true);
    recorder_leave();
    event_release(call->enqueued.event);
    if (call->enqueued.blocking)
        collect_completed(NULL);
}

cl_int call_end_ordering(struct call *call, cl_int code)
{
    if (call_succeeded(call, code)) {
        call_record(call);
        call_end(call);
    }
    return code;
}
