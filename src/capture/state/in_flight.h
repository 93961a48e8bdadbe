/* The stream of commands, their bytes, and the events that stand for them. Every recorded command passes
 * through here, whatever call made it. All of this needs the recorder's lock. */
#pragma once

#include "capture/state/kernels.h"
#include "capture/state/watch.h"

#include <CL/cl.h>
#include <stdatomic.h>

struct app_command {
    struct record_command record;
    const cl_event *wait_list;
    struct object_box source, target;
    struct kernel_argument *arguments; /* of a launch */
    size_t argument_count;
};

/* Gives the command's serial number, or 0 if memory ran out. The event may be NULL. */
uint64_t record_enqueued(const struct app_command *command, const cl_event *event);
/* For what the host did without a command. */
uint64_t record_host_access(enum command_type type, struct object_box region, enum crossing crossing);
/* For a transfer whose bytes must be looked at before it is enqueued. NULL unless the app is being compared.
 */
struct expectation *expect_transfer(const struct app_command *command);

void record_user_event(cl_event event);
void record_user_event_set(cl_event event);
/* False if it is no user event, or was set before. */
bool is_unset_user_event(cl_event event);
bool any_user_event_is_unset(void);

/* The shim's own reference to a command's event. These call the driver, so they are not for use under the
 * recorder's lock. */
struct retained_event {
    cl_event handle;
    atomic_size_t references;
    /* Only ever set: threads may learn of the two in either order. */
    atomic_bool has_started, is_complete;
};

/* Retains the event, or takes over the caller's reference. NULL, and the recording ends, on a failure. */
struct retained_event *event_retain(cl_event handle, bool take_over);
/* Takes NULL. */
void event_release(struct retained_event *event);
/* Brings has_started and is_complete up to date. */
void event_poll(struct retained_event *event);
/* Ends the recording if the status is a failed command's, since the journal has it as one that ran. */
void refuse_if_failed(cl_int status);

/* The app's own memory, as transfers lay it out. */

/* A box of bytes, counted from an address. */
struct host_memory {
    const uint8_t *base;
    struct box box;
};

struct host_memory host_linear(const void *pointer, size_t size);
/* The pitches are as the app gave or got them, and may be 0. */
struct host_memory host_image(const void *pointer, const struct image_layout *image, const size_t extent[3],
                              size_t row_pitch, size_t slice_pitch);
bool host_overlaps(const struct host_memory *a, const struct host_memory *b);
bool host_covers(const struct host_memory *outer, const struct host_memory *inner);
/* Empty unless the rows lie back to back. */
struct bytes host_in_place(const struct host_memory *memory);
/* A copy, tightly packed, for the caller to free. Empty if memory ran out. */
struct bytes host_pack(const struct host_memory *memory);

/* A transfer's bytes go into the journal, or are compared with the claim. All of this needs the recorder's
 * lock. */

struct look {
    struct host_memory memory;
    bool is_read;
    bool is_asked_for; /* a read by a call */
    bool stands_still; /* and may be gigabytes, so it needs no copy */
    /* For mapped or shared memory that the host may write */
    const struct host_bytes *previous;
    struct memory_object *root;
};

/* For a command that has its record. */
struct host_bytes take_bytes(uint64_t serial, const struct look *look);
/* The two halves of that, for one that has none yet. */
struct host_bytes look_at_host(const struct look *look, struct expectation *expected);
void record_bytes(uint64_t serial, const struct host_bytes *bytes, const struct host_bytes *previous);
/* For memory that has changed by other means than the host's writes. */
void renew_digest(const struct host_memory *memory, struct host_bytes *known);

/* A host view is device memory that the host can reach without a call: a host pointer, or a map. Its bytes
 * are recorded as a write before the first command that uses it, and as a read after the last has ended.
 * All of this needs the recorder's lock. */
struct host_view {
    struct host_view *next; /* in the same root */
    size_t holders;
    struct object_box region;
    struct span span; /* in the storage */
    struct host_memory host;
    cl_map_flags map_flags;  /* 0 for a host pointer */
    bool open;               /* a map is open once it has completed */
    size_t users;            /* commands in flight */
    bool was_used;           /* one of them has completed */
    struct host_bytes bytes; /* as last seen */
    struct {
        bool is_attached;
        int descriptor;     /* the shim's own */
        size_t mapped_size; /* 0 if the memory is the app's */
    } dma_buf;
};

/* Not yet open. NULL if memory ran out. */
struct host_view *view_add(struct memory_object *object, struct box box, struct host_memory host,
                           cl_map_flags map_flags);
/* For a view of a dma-buf, which is mapped unless the view has its memory. False if that ended the recording.
 */
bool view_attach_dma_buf(struct host_view *view, int descriptor);
/* A view is freed when neither its object nor a call or a pending command holds it. Both take NULL. */
struct host_view *view_hold(struct host_view *view);
void view_let_go(struct host_view *view);
/* Closes it, and has its object let go of it. */
void view_remove(struct host_view *view);
/* Undoes the removal of an open view. */
void view_restore(struct host_view *view);
/* For an object whose handle has gone to another. Takes NULL. */
void views_forget(const struct memory_object *object);
/* What to look at for a write or a read of the view. */
struct look view_look(struct host_view *view, enum command_type type);

/* Gives the write that recorded what the host had left there, or 0. */
uint64_t view_begin_use(struct host_view *view);
/* The command has completed, or was never enqueued. */
void view_end_use(struct host_view *view, bool has_completed);
/* For an object that is being destroyed. A driver may say that before it says that the commands which used it
 * are complete. */
void views_close(const struct memory_object *object);

/* Bytes reach the host when a command completes, not when it is enqueued. An app learns of that through an
 * OpenCL call or a callback, so the shim takes the bytes at each of those, before the app can touch them. */
struct enqueued {
    uint64_t serial;
    bool blocking;
    struct retained_event *event; /* NULL unless the shim must know when it completes */
};

/* With the recorder's lock held. Each takes the bytes now if it can, and else once the command is complete:
 */

void expect_read(const struct enqueued *command, struct host_memory host);
void expect_write(const struct enqueued *command, struct host_memory host);
void expect_map(const struct enqueued *command, struct host_view *map);
/* The write is what view_begin_use gave. */
void expect_end_of_use(const struct enqueued *command, struct host_view *view, uint64_t write);

/* The map is about to end. If it is still in flight, its bytes can be seen only in a host pointer behind it,
 * which may be NULL. */
void expect_no_more_of(const struct host_view *map, struct host_view *host_pointer);
/* Whether a write needs an event, because its bytes may not be there yet. */
bool write_may_be_late(void);

/* These take the lock themselves: */

/* Takes the bytes of the commands that have completed, among them that of the event, which may be NULL.
 * Once the recording is over, it releases the events that the shim still retains. */
void collect_completed(cl_event known_complete);
/* A user event is about to release commands whose host bytes the app may only now have filled in. */
void retake_blocked_writes(void);
