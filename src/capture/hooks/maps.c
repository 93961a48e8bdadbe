#include "capture/hooks/halves.h"
#include "capture/hooks/hooks.h"
#include "capture/state/recording.h"

static enum crossing crossing_of(cl_map_flags flags)
{
    if (flags == CL_MAP_READ || flags & CL_MAP_WRITE_INVALIDATE_REGION)
        return CROSSING_CALL;
    return flags == CL_MAP_WRITE ? CROSSING_WRITE_MAP : CROSSING_MAP;
}

/* Only host pointers: what another open map holds is that map's to tell. */
void begin_map(struct call *call, cl_mem handle)
{
    if (!recorder_enter())
        return;
    call_uses_host_pointer(call, handle);
    if (!call->enqueued.blocking)
        call_needs_event(call);
    recorder_leave();
}

static void record_map(struct call *call, struct memory_object *object, struct box box,
                       struct host_memory host, cl_map_flags flags)
{
    struct host_view *map = view_add(object, box, host, flags ? flags : CL_MAP_READ | CL_MAP_WRITE);
    if (!map)
        return;
    call->command.record.type = flags & CL_MAP_WRITE_INVALIDATE_REGION ? COMMAND_MARKER : COMMAND_READ;
    call->command.source = map->region;
    call->command.record.crossing = crossing_of(flags);
    call_record(call);
    expect_map(&call->enqueued, map);
}

void end_map(struct call *call, struct touched mapped, const void *pointer, cl_map_flags flags)
{
    struct memory_object *object = call_object(mapped.handle);
    if (object)
        record_map(call, object, linear_box(mapped.offset, mapped.size), host_linear(pointer, mapped.size),
                   flags);
    call_end(call);
}

/* The app need not ask for the code, but the shim must know a command that failed on the device. */
static bool map_succeeded(struct call *call, const void *pointer, cl_int result, cl_int *code)
{
    if (code)
        *code = result;
    return call_succeeded(call, pointer || result != CL_SUCCESS ? result : CL_MAP_FAILURE);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, WAITING, cl_int *code)
{
    struct call call = CALL(COMMAND_READ, blocking);
    begin_map(&call, buffer);
    cl_int result = CL_SUCCESS;
    void *pointer =
        driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, FORWARD_WAITING, &result);
    if (map_succeeded(&call, pointer, result, code))
        end_map(&call, (struct touched){buffer, offset, size}, pointer, flags);
    return pointer;
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                       const size_t *origin, const size_t *extent, size_t *row_pitch, size_t *slice_pitch,
                       WAITING, cl_int *code)
{
    struct call call = CALL(COMMAND_READ, blocking);
    begin_map(&call, image);
    cl_int result = CL_SUCCESS;
    void *pointer = driver.clEnqueueMapImage(queue, image, blocking, flags, origin, extent, row_pitch,
                                             slice_pitch, FORWARD_WAITING, &result);
    if (map_succeeded(&call, pointer, result, code)) {
        struct memory_object *object = call_object(image);
        if (object)
            record_map(
                &call, object, pixel_box(origin, extent),
                host_image(pointer, &object->image, extent, *row_pitch, slice_pitch ? *slice_pitch : 0),
                flags);
        call_end(&call);
    }
    return pointer;
}

static struct host_view *find_map(const struct memory_object *object, const void *pointer)
{
    struct host_view *view = object->root->views;
    while (view && !(view->map_flags && view->host.base == pointer && view->region.object == object))
        view = view->next;
    return view;
}

static struct host_view *find_host_pointer(const struct memory_object *object, const struct host_view *map)
{
    struct host_view *view = object->root->views;
    while (view && (view->map_flags || !host_covers(&view->host, &map->host)))
        view = view->next;
    return view;
}

/* The bytes must be taken now: the pointer dies with the unmap. Makes the command a write if there are any.
 */
static struct closed_map close_map(cl_mem handle, const void *pointer, struct app_command *command)
{
    const struct memory_object *object = object_find(handle);
    struct host_view *map = object ? find_map(object, pointer) : NULL;
    struct closed_map closed = {view_hold(map), .was_open = map && map->open};
    if (!map)
        return closed;
    expect_no_more_of(map, find_host_pointer(object, map));
    /* A command behind a user event has yet to begin, so the memory is still the host's. */
    bool is_idle = map->users == 0 || any_user_event_is_unset();
    closed.is_written = map->open && map->map_flags != CL_MAP_READ && is_idle;
    if (closed.is_written) {
        command->record.type = COMMAND_WRITE;
        command->record.crossing = crossing_of(map->map_flags);
        command->target = map->region;
        struct look look = view_look(map, COMMAND_WRITE);
        closed.bytes = look_at_host(&look, expect_transfer(command));
        /* The bytes also went into a host pointer behind the map, and must not be taken for a second write.
         */
        for (struct host_view *view = object->root->views; view; view = view->next)
            if (!view->map_flags && view->users == 0)
                renew_digest(&view->host, &view->bytes);
    }
    view_remove(map);
    return closed;
}

/* After an unmap that failed, the map is as it was. */
static void reopen_map(cl_mem handle, struct closed_map closed)
{
    if (!closed.view || !recorder_enter())
        return;
    if (object_find(handle) && closed.was_open)
        view_restore(closed.view);
    else
        recorder_refuse(MEND_FAILURE, "an unmap that failed before its map was complete");
    view_let_go(closed.view);
    recorder_leave();
}

struct closed_map begin_unmap(struct call *call, cl_mem handle, const void *pointer)
{
    struct closed_map closed = {0};
    collect_completed(NULL);
    if (recorder_enter()) {
        closed = close_map(handle, pointer, &call->command);
        recorder_leave();
    }
    return closed;
}

cl_int end_unmap(struct call *call, cl_mem handle, struct closed_map closed, cl_int code)
{
    if (code != CL_SUCCESS)
        reopen_map(handle, closed);
    if (!call_succeeded(call, code))
        return code;
    call_record(call);
    if (closed.is_written)
        record_bytes(call->enqueued.serial, &closed.bytes, &closed.view->bytes);
    view_let_go(closed.view);
    call_end(call);
    return code;
}

static cl_int unmap(cl_command_queue queue, cl_mem handle, void *pointer, WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    struct closed_map closed = begin_unmap(&call, handle, pointer);
    return end_unmap(&call, handle, closed,
                     driver.clEnqueueUnmapMemObject(queue, handle, pointer, FORWARD_WAITING));
}

void hook_maps(cl_icd_dispatch *table)
{
    HOOK(clEnqueueMapBuffer, map_buffer);
    HOOK(clEnqueueMapImage, map_image);
    HOOK(clEnqueueUnmapMemObject, unmap);
}
