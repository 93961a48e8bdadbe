#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <stdlib.h>

struct host_view *view_add(struct memory_object *object, struct box box, struct host_memory host,
                           cl_map_flags map_flags)
{
    struct host_view *view = recorder_check(malloc(sizeof *view));
    if (!view)
        return NULL;
    struct span span = object->span;
    if (!object->image.type)
        span = (struct span){span.start + box_span(&box).start, span.start + box_span(&box).end};
    *view = (struct host_view){object->root->views,   1, {object_hold(object), box}, span, host,
                               .map_flags = map_flags};
    return object->root->views = view;
}

struct host_view *view_hold(struct host_view *view)
{
    if (view)
        view->holders++;
    return view;
}

void view_let_go(struct host_view *view)
{
    if (!view || --view->holders > 0)
        return;
    object_let_go(view->region.object);
    free(view);
}

static void unlink_view(struct host_view *view)
{
    struct host_view **link = &view->region.object->root->views;
    while (*link != view)
        link = &(*link)->next;
    *link = view->next;
    view_let_go(view);
}

void view_remove(struct host_view *view)
{
    view->open = false;
    unlink_view(view);
}

void view_restore(struct host_view *view)
{
    view->next = view->region.object->root->views;
    view->region.object->root->views = view_hold(view);
    view->open = true;
}

/* A command that used a host pointer may yet be found complete, so those stay open. */
void views_forget(const struct memory_object *object)
{
    for (struct host_view *view = object ? object->root->views : NULL, *next; view; view = next) {
        next = view->next;
        if (view->region.object == object)
            unlink_view(view);
    }
}

struct look view_look(struct host_view *view, enum command_type type)
{
    return (struct look){view->host, type == COMMAND_READ, .previous = &view->bytes,
                         .root = view->map_flags == CL_MAP_READ ? NULL : view->region.object->root};
}

static uint64_t record_snapshot(struct host_view *view, enum command_type type)
{
    uint64_t serial = record_host_access(type, view->region, CROSSING_SHARED);
    struct look look = view_look(view, type);
    view->bytes = take_bytes(serial, &look);
    return serial;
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
    for (struct host_view *view = object->root->views; view; view = view->next) {
        if (view->region.object != object)
            continue;
        /* A map's memory is the driver's, and may be gone already. */
        if (view->users > 0 && view->open && !view->map_flags)
            record_snapshot(view, COMMAND_READ);
        view->open = false;
    }
}
