#include "capture/state/pointers.h"

#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <search.h>
#include <stdlib.h>

struct addressed {
    struct span span;
    struct tail {
        cl_mem handle;
        struct tail *next;
    } * tails;
};

static void *allocations; /* a tree of struct addressed */

/* No driver's handle looks like this. */
static cl_mem handle_at(uintptr_t address)
{
    return (cl_mem)~address; /* NOLINT(performance-no-int-to-ptr) */
}

static int compare(const void *one, const void *other)
{
    struct span a = ((const struct addressed *)one)->span, b = ((const struct addressed *)other)->span;
    return a.end <= b.start ? -1 : b.end <= a.start;
}

static struct addressed *find(const void *address, size_t size)
{
    struct addressed **found = tfind(
        &(struct addressed){.span = {(uintptr_t)address, (uintptr_t)address + size}}, &allocations, compare);
    return found ? *found : NULL;
}

static void release(cl_mem handle)
{
    for (struct memory_object *object = object_find(handle); object && object_release(object);)
        object = object->parent;
}

static void discard(struct addressed *allocation)
{
    cl_mem handle = handle_at(allocation->span.start);
    struct memory_object *root = object_find(handle);
    while (root && root->views) {
        expect_no_more_of(root->views, NULL);
        view_remove(root->views);
    }
    for (struct tail *tail = allocation->tails, *next; tail; tail = next) {
        next = tail->next;
        release(tail->handle);
        free(tail);
    }
    release(handle);
    tdelete(allocation, &allocations, compare);
    free(allocation);
}

void allocation_add(const void *base, size_t size, cl_mem_flags flags, bool is_shared)
{
    /* A context takes its allocations with it, unseen. */
    for (struct addressed *stale; (stale = find(base, size));)
        discard(stale);
    struct addressed *allocation = recorder_check(malloc(sizeof *allocation));
    if (!allocation)
        return;
    *allocation = (struct addressed){.span = {(uintptr_t)base, (uintptr_t)base + size}};
    if (!recorder_check(tsearch(allocation, &allocations, compare))) {
        free(allocation);
        return;
    }
    struct memory_object *object =
        object_add(&(struct new_object){handle_at((uintptr_t)base), .flags = flags, .size = size});
    struct host_view *view =
        object && is_shared ? view_add(object, linear_box(0, size), host_linear(base, size), 0) : NULL;
    if (view)
        view->open = true;
}

void allocation_remove(const void *base)
{
    struct addressed *allocation = find(base, 1);
    if (allocation && allocation->span.start == (uintptr_t)base)
        discard(allocation);
}

struct place place_of(const void *address)
{
    const struct addressed *allocation = find(address, 1);
    return allocation ? (struct place){handle_at(allocation->span.start),
                                       (uintptr_t)address - allocation->span.start}
                      : (struct place){0};
}

struct memory_object *object_from(const void *address)
{
    struct addressed *allocation = find(address, 1);
    uintptr_t start = (uintptr_t)address;
    struct memory_object *object = allocation ? object_find(handle_at(start)) : NULL;
    if (object && object->root != object_find(handle_at(allocation->span.start)))
        object = NULL; /* of an earlier allocation, which a buffer has outlived */
    struct tail *tail = allocation && !object ? recorder_check(malloc(sizeof *tail)) : NULL;
    if (!tail)
        return object;
    *tail = (struct tail){handle_at(start), allocation->tails};
    allocation->tails = tail;
    return object_add(&(struct new_object){tail->handle, handle_at(allocation->span.start),
                                           .offset = start - allocation->span.start,
                                           .size = allocation->span.end - start});
}
