/* A host view is device memory that the host can reach without a call: a host pointer, or a map. Its bytes
 * are recorded as a write before the first command that uses it, and as a read after the last has ended.
 * All of this needs the recorder's lock. */
#pragma once

#include "capture/state/host_memory.h"
#include "capture/state/objects.h"

struct host_view {
    struct host_view *next; /* in the same storage */
    struct record_region region;
    struct span span; /* in the storage */
    struct host_memory host;
    cl_map_flags map_flags; /* 0 for a host pointer */
    bool open;              /* a map is open once it has completed */
    size_t users;           /* commands in flight */
    bool was_used;          /* one of them has completed */
    uint64_t blob;          /* the latest snapshot */
};

/* Not yet open. NULL if memory ran out. */
struct host_view *view_add(const struct memory_object *object, struct box box, struct host_memory host,
                           cl_map_flags map_flags);
/* Closes it. Pending commands may still point to it. */
void view_remove(const struct memory_object *object, struct host_view *view);
/* Undoes the removal of an open view. */
void view_restore(const struct memory_object *object, struct host_view *view);

/* Gives the write that recorded what the host had left there, or 0. */
uint64_t view_begin_use(struct host_view *view);
/* The command has completed, or was never enqueued. */
void view_end_use(struct host_view *view, bool has_completed);
/* For an object that is being destroyed. A driver may say that before it says that the commands which used it
 * are complete. */
void views_close(const struct memory_object *object);
