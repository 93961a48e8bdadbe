#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

struct host_view *view_add(const struct memory_object *object, struct box box, struct host_memory host,
                           cl_map_flags map_flags)
{
    struct host_view *view = RECORDER_NEW(struct host_view, 1);
    if (!view)
        return NULL;
    struct span span = object->span;
    if (!object->image.type)
        span = (struct span){span.start + box_span(&box).start, span.start + box_span(&box).end};
    *view = (struct host_view){object->storage->views, object_region(object, box), span, host,
                               .map_flags = map_flags};
    return object->storage->views = view;
}

void view_remove(const struct memory_object *object, struct host_view *view)
{
    struct host_view **link = &object->storage->views;
    while (*link != view)
        link = &(*link)->next;
    *link = view->next;
    view->open = false;
}

void view_restore(const struct memory_object *object, struct host_view *view)
{
    view->next = object->storage->views;
    object->storage->views = view;
    view->open = true;
}

static uint64_t record_snapshot(struct host_view *view, enum command_type type)
{
    uint64_t previous = view->blob;
    view->blob = host_snapshot(&view->host);
    return record_host_access(type, view->region, CROSSING_SHARED, view->blob, previous);
}

uint64_t view_begin_use(struct host_view *view)
{
    bool host_may_have_written = view->users++ == 0 && view->open && view->map_flags != CL_MAP_READ;
    return host_may_have_written ? record_snapshot(view, COMMAND_WRITE) : 0;
}

void view_end_use(struct host_view *view, bool has_completed)
{
    view->was_used |= has_completed;
    if (--view->users > 0)
        return;
    if (view->was_used && view->open)
        record_snapshot(view, COMMAND_READ);
    view->was_used = false;
}

void views_close(const struct memory_object *object)
{
    for (struct host_view *view = object->storage->views; view; view = view->next) {
        if (view->region.memory != object->id)
            continue;
        /* A map's memory is the driver's, and may be gone already. */
        if (view->users > 0 && view->open && !view->map_flags)
            record_snapshot(view, COMMAND_READ);
        view->open = false;
    }
}
