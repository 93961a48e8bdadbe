/* What a hook does before and after its call to the driver, for the hooks of other calls with the same
 * effect. */
#pragma once

#include "capture/hooks/call.h"

/* What a command touches of an object, as far as its arguments tell before the driver has checked them. */
struct touched {
    cl_mem handle;
    size_t offset, size;
};

/* The host's side of a read or a write. An image's is known only with its format. */
struct host_side {
    const void *pointer;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

/* Also for copies and fills. */
void begin_transfer(struct call *call, struct touched one, struct touched other);
/* As call_succeeded. */
bool transfer_succeeded(struct call *call, cl_int code);
/* Each of these comes after that, and ends the call. */
void end_transfer(struct call *call, cl_mem handle, struct box box, const size_t *extent,
                  struct host_side side);
void end_copy(struct call *call, cl_mem source_handle, struct box from, cl_mem target_handle, struct box to);
void end_fill(struct call *call, cl_mem handle, struct box box, const void *pattern, size_t size);

void begin_map(struct call *call, cl_mem handle);
/* After call_succeeded. */
void end_map(struct call *call, struct touched mapped, const void *pointer, cl_map_flags flags);

struct closed_map {
    struct host_view *view; /* held; NULL if the shim knows no such map */
    bool was_open, is_written;
    struct host_bytes bytes; /* what the host left in it */
};

struct closed_map begin_unmap(struct call *call, cl_mem handle, const void *pointer);
cl_int end_unmap(struct call *call, cl_mem handle, struct closed_map closed, cl_int code);

/* A launch's record, with its kernel's arguments as they are set now. True, with the lock taken, if the
 * recording goes on. */
bool describe_launch(cl_kernel kernel, struct app_command *command);
void set_geometry(struct record_command *record, cl_uint dimensions, const size_t *offset,
                  const size_t *global, const size_t *local);
