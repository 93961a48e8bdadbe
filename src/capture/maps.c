/* A map is recorded as a read when it completes, and its unmap as a write. The distiller tells from the bytes
 * which of the two the app meant. */
#include "capture/completion.h"

static enum crossing crossing_of(cl_map_flags flags)
{
    if (flags == CL_MAP_READ || flags & CL_MAP_WRITE_INVALIDATE_REGION)
        return CROSSING_CALL;
    return flags == CL_MAP_WRITE ? CROSSING_WRITE_MAP : CROSSING_MAP;
}

/* Only host pointers: what another open map holds is that map's to tell. */
static void begin_map(struct call *call, cl_mem handle, bool blocking)
{
    if (!recorder_enter())
        return;
    call_uses_host_pointer(call, handle);
    if (!blocking)
        call_needs_event(call);
    recorder_leave();
}

static void record_map(struct call *call, const struct memory_object *object, struct box box,
                       struct host_memory host, cl_map_flags flags, bool blocking)
{
    struct window *window = memory_add_window(object, box, host);
    if (!window)
        return;
    window->map_flags = flags ? flags : CL_MAP_READ | CL_MAP_WRITE;
    call->record.type = flags & CL_MAP_WRITE_INVALIDATE_REGION ? COMMAND_MARKER : COMMAND_READ;
    call->record.source = window->region;
    call->record.crossing = crossing_of(flags);
    call_record(call, NULL, 0);
    expect_map(call, window, blocking);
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
    struct call call = CALL(COMMAND_READ);
    begin_map(&call, buffer, blocking);
    cl_int result = CL_SUCCESS;
    void *pointer =
        driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, FORWARD_WAITING, &result);
    if (map_succeeded(&call, pointer, result, code)) {
        const struct memory_object *object = call_object(buffer);
        if (object)
            record_map(&call, object, linear_box(offset, size), host_linear(pointer, size), flags, blocking);
        call_end(&call, blocking);
    }
    return pointer;
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                       const size_t *origin, const size_t *extent, size_t *row_pitch, size_t *slice_pitch,
                       WAITING, cl_int *code)
{
    struct call call = CALL(COMMAND_READ);
    begin_map(&call, image, blocking);
    cl_int result = CL_SUCCESS;
    void *pointer = driver.clEnqueueMapImage(queue, image, blocking, flags, origin, extent, row_pitch,
                                             slice_pitch, FORWARD_WAITING, &result);
    if (map_succeeded(&call, pointer, result, code)) {
        const struct memory_object *object = call_object(image);
        if (object)
            record_map(
                &call, object, pixel_box(origin, extent),
                host_image(pointer, &object->image, extent, *row_pitch, slice_pitch ? *slice_pitch : 0),
                flags, blocking);
        call_end(&call, blocking);
    }
    return pointer;
}

static struct window **find_map(const struct memory_object *object, const void *pointer)
{
    for (struct window **link = &object->root->windows; *link; link = &(*link)->next)
        if ((*link)->map_flags && (*link)->host.base == pointer && (*link)->region.memory == object->id)
            return link;
    return NULL;
}

static struct window *find_host_pointer(const struct memory_object *object, const struct window *map)
{
    struct window *window = object->root->windows;
    while (window && (window->map_flags || !host_covers(&window->host, &map->host)))
        window = window->next;
    return window;
}

/* What went through the map also went into a host pointer behind it, and must not be taken for a second
 * write. */
static void refresh_host_pointer(const struct memory_object *object)
{
    for (struct window *window = object->root->windows; window; window = window->next)
        if (!window->map_flags && window->users == 0)
            window->blob = host_snapshot(&window->host);
}

/* Gives the blob that the host left in the map, or 0. It must be taken now: the pointer dies with the unmap.
 */
static uint64_t close_map(cl_mem handle, const void *pointer, struct window **closed, bool *was_open)
{
    const struct memory_object *object = memory_find(handle);
    struct window **link = object ? find_map(object, pointer) : NULL;
    if (!link)
        return 0;
    struct window *window = *closed = *link;
    expect_no_more_of(window, find_host_pointer(object, window));
    /* A command behind a user event has yet to begin, so the memory is still the host's. */
    bool is_idle = window->users == 0 || user_events_are_unset();
    bool written = window->open && window->map_flags != CL_MAP_READ && is_idle;
    uint64_t blob = written ? host_snapshot(&window->host) : 0;
    if (written)
        refresh_host_pointer(object);
    *link = window->next;
    *was_open = window->open;
    window->open = false;
    return blob;
}

/* After an unmap that failed, the map is as it was. */
static void reopen_map(cl_mem handle, struct window *window, bool was_open)
{
    if (!recorder_enter())
        return;
    const struct memory_object *object = memory_find(handle);
    if (object && was_open) {
        window->next = object->root->windows;
        object->root->windows = window;
        window->open = true;
    } else {
        recorder_refuse("an unmap that failed before its map was complete");
    }
    recorder_leave();
}

static cl_int unmap(cl_command_queue queue, cl_mem handle, void *pointer, WAITING)
{
    struct call call = CALL(COMMAND_MARKER);
    struct window *window = NULL;
    uint64_t blob = 0;
    bool was_open = false;
    take_completed();
    if (recorder_enter()) {
        blob = close_map(handle, pointer, &window, &was_open);
        recorder_leave();
    }
    cl_int code = driver.clEnqueueUnmapMemObject(queue, handle, pointer, FORWARD_WAITING);
    if (code != CL_SUCCESS && window)
        reopen_map(handle, window, was_open);
    if (!call_succeeded(&call, code))
        return code;
    if (blob) {
        call.record.type = COMMAND_WRITE;
        call.record.target = window->region;
        call.record.crossing = crossing_of(window->map_flags);
    }
    call_record(&call, NULL, 0);
    if (blob)
        RECORD(RECORD_DATA, (struct record_data){call.id, blob, window->blob});
    call_end(&call, false);
    return code;
}

void hook_maps(cl_icd_dispatch *table)
{
    HOOK(clEnqueueMapBuffer, map_buffer);
    HOOK(clEnqueueMapImage, map_image);
    HOOK(clEnqueueUnmapMemObject, unmap);
}
