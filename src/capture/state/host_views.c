#include "base/cancellation.h"
#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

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

/* Has the CPU's caches show what a device wrote. Memory that needs none of this refuses it. */
static void sync_dma_buf(const struct host_view *view, uint64_t edge)
{
    if (view->dma_buf.is_attached)
        ioctl(view->dma_buf.descriptor, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){edge | DMA_BUF_SYNC_READ});
}

bool view_attach_dma_buf(struct host_view *view, int descriptor)
{
    view->dma_buf.descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    view->dma_buf.is_attached = view->dma_buf.descriptor >= 0;
    if (!view->host.base) {
        size_t size = box_span(&view->host.box).end;
        void *memory = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
        if (memory == MAP_FAILED) {
            recorder_refuse(AVOID_IMPORT, "a dma-buf that the CPU cannot read (%s)", strerror(errno));
            return false;
        }
        view->host.base = memory;
        view->dma_buf.mapped_size = size;
    }
    sync_dma_buf(view, DMA_BUF_SYNC_START);
    sync_dma_buf(view, DMA_BUF_SYNC_END);
    return true;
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
    if (view->dma_buf.mapped_size)
        munmap((void *)view->host.base, view->dma_buf.mapped_size);
    if (view->dma_buf.is_attached) {
        UNCANCELLABLE;
        close(view->dma_buf.descriptor);
    }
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
    sync_dma_buf(view, DMA_BUF_SYNC_START);
    view->bytes = take_bytes(serial, &look);
    sync_dma_buf(view, DMA_BUF_SYNC_END);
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
