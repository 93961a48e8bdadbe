/* Reads, writes, copies and fills. */
#include "capture/completion.h"
#include "graph/model.h"

#include <string.h>

/* What a command touches of an object, as far as its arguments tell before the driver has checked them. */
struct reach {
    cl_mem handle;
    size_t offset, size;
};

static const struct reach nothing;

static struct reach all_of(cl_mem handle)
{
    return (struct reach){handle, 0, SIZE_MAX};
}

static struct reach rectangle_of(cl_mem buffer, const size_t *origin, const size_t *extent, size_t row_pitch,
                                 size_t slice_pitch)
{
    if (!origin || !extent)
        return nothing;
    struct box box = buffer_box(origin, extent, row_pitch, slice_pitch);
    struct span span = box_span(&box);
    return (struct reach){buffer, span.start, span.end - span.start};
}

static void begin(struct call *call, struct reach one, struct reach other, bool blocking)
{
    if (!recorder_enter())
        return;
    call_uses_range(call, one.handle, one.offset, one.size);
    call_uses_range(call, other.handle, other.offset, other.size);
    if (!blocking &&
        (call->record.type == COMMAND_READ || (call->record.type == COMMAND_WRITE && write_may_be_late())))
        call_needs_event(call);
    recorder_leave();
}

/* A blocking write's memory is the app's again when the call returns, which may be before the command is
 * complete. So its bytes are taken at once, after those of any read that brought them. */
static bool transfer_succeeded(struct call *call, cl_int code, bool blocking)
{
    if (blocking && call->record.type == COMMAND_WRITE)
        take_completed();
    return call_succeeded(call, code);
}

/* The host's side of a read or a write. An image's is known only with its format. */
struct host_side {
    const void *pointer;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
    bool blocking;
};

static void end_transfer(struct call *call, cl_mem handle, struct box box, const size_t *extent,
                         struct host_side side)
{
    static const size_t no_origin[3];
    const struct memory_object *object = call_object(handle);
    if (object && box.extent[0] == 0) {
        call->record.type = COMMAND_MARKER;
        call_record(call, NULL, 0);
    } else if (object) {
        struct host_memory host = {side.pointer, buffer_box(side.origin ? side.origin : no_origin, extent,
                                                            side.row_pitch, side.slice_pitch)};
        if (object->image.type)
            host = host_image(side.pointer, &object->image, extent, side.row_pitch, side.slice_pitch);
        call->record.source = call->record.target = memory_region(object, box);
        call_record(call, NULL, 0);
        (call->record.type == COMMAND_READ ? expect_read : expect_write)(call, host, side.blocking);
    }
    call_end(call, side.blocking);
}

static cl_int end_linear(struct call *call, cl_int code, cl_mem buffer, size_t offset, size_t size,
                         struct host_side side)
{
    struct box box = linear_box(offset, size);
    if (transfer_succeeded(call, code, side.blocking))
        end_transfer(call, buffer, box, box.extent, side);
    return code;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                          void *pointer, WAITING)
{
    struct call call = CALL(COMMAND_READ);
    begin(&call, (struct reach){buffer, offset, size}, nothing, blocking);
    cl_int code = driver.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, pointer, FORWARD_WAITING);
    return end_linear(&call, code, buffer, offset, size, (struct host_side){pointer, .blocking = blocking});
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *pointer, WAITING)
{
    struct call call = CALL(COMMAND_WRITE);
    begin(&call, (struct reach){buffer, offset, size}, nothing, blocking);
    cl_int code =
        driver.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, pointer, FORWARD_WAITING);
    return end_linear(&call, code, buffer, offset, size, (struct host_side){pointer, .blocking = blocking});
}

/* Each of these serves a read and a write, whose signatures differ only in a const. */

#define RECTANGLE_HOOK(hook, type, function, pointer_type)                                                   \
    static cl_int hook(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,        \
                       const size_t *host_origin, const size_t *extent, size_t row_pitch,                    \
                       size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,                   \
                       pointer_type pointer, WAITING)                                                        \
    {                                                                                                        \
        struct call call = CALL(type);                                                                       \
        begin(&call, rectangle_of(buffer, origin, extent, row_pitch, slice_pitch), nothing, blocking);       \
        cl_int code =                                                                                        \
            driver.function(queue, buffer, blocking, origin, host_origin, extent, row_pitch, slice_pitch,    \
                            host_row_pitch, host_slice_pitch, pointer, FORWARD_WAITING);                     \
        if (transfer_succeeded(&call, code, blocking))                                                       \
            end_transfer(                                                                                    \
                &call, buffer, buffer_box(origin, extent, row_pitch, slice_pitch), extent,                   \
                (struct host_side){pointer, host_origin, host_row_pitch, host_slice_pitch, blocking});       \
        return code;                                                                                         \
    }

#define IMAGE_HOOK(hook, type, function, pointer_type)                                                       \
    static cl_int hook(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,         \
                       const size_t *extent, size_t row_pitch, size_t slice_pitch, pointer_type pointer,     \
                       WAITING)                                                                              \
    {                                                                                                        \
        struct call call = CALL(type);                                                                       \
        begin(&call, all_of(image), nothing, blocking);                                                      \
        cl_int code = driver.function(queue, image, blocking, origin, extent, row_pitch, slice_pitch,        \
                                      pointer, FORWARD_WAITING);                                             \
        if (transfer_succeeded(&call, code, blocking))                                                       \
            end_transfer(&call, image, pixel_box(origin, extent), extent,                                    \
                         (struct host_side){pointer, NULL, row_pitch, slice_pitch, blocking});               \
        return code;                                                                                         \
    }

RECTANGLE_HOOK(read_rectangle, COMMAND_READ, clEnqueueReadBufferRect, void *)
RECTANGLE_HOOK(write_rectangle, COMMAND_WRITE, clEnqueueWriteBufferRect, const void *)
IMAGE_HOOK(read_image, COMMAND_READ, clEnqueueReadImage, void *)
IMAGE_HOOK(write_image, COMMAND_WRITE, clEnqueueWriteImage, const void *)

/* Between an image and a buffer, the buffer's box comes with a size of 0, and takes the image's. */
static void end_copy(struct call *call, cl_mem source_handle, struct box from, cl_mem target_handle,
                     struct box to)
{
    const struct memory_object *source = call_object(source_handle), *target = call_object(target_handle);
    if (source && target) {
        if (from.extent[0] == 0)
            from.extent[0] = box_size(&to, &target->image);
        if (to.extent[0] == 0)
            to.extent[0] = box_size(&from, &source->image);
        call->record.type = to.extent[0] ? COMMAND_COPY : COMMAND_MARKER;
        call->record.source = memory_region(source, from);
        call->record.target = memory_region(target, to);
        call_record(call, NULL, 0);
    }
    call_end(call, false);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t from, size_t to,
                          size_t size, WAITING)
{
    struct call call = CALL(COMMAND_COPY);
    begin(&call, (struct reach){source, from, size}, (struct reach){target, to, size}, false);
    cl_int code = driver.clEnqueueCopyBuffer(queue, source, target, from, to, size, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_copy(&call, source, linear_box(from, size), target, linear_box(to, size));
    return code;
}

static cl_int copy_rectangle(cl_command_queue queue, cl_mem source, cl_mem target, const size_t *from,
                             const size_t *to, const size_t *extent, size_t from_row_pitch,
                             size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch, WAITING)
{
    struct call call = CALL(COMMAND_COPY);
    begin(&call, rectangle_of(source, from, extent, from_row_pitch, from_slice_pitch),
          rectangle_of(target, to, extent, to_row_pitch, to_slice_pitch), false);
    cl_int code =
        driver.clEnqueueCopyBufferRect(queue, source, target, from, to, extent, from_row_pitch,
                                       from_slice_pitch, to_row_pitch, to_slice_pitch, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_copy(&call, source, buffer_box(from, extent, from_row_pitch, from_slice_pitch), target,
                 buffer_box(to, extent, to_row_pitch, to_slice_pitch));
    return code;
}

static cl_int copy_image(cl_command_queue queue, cl_mem source, cl_mem target, const size_t *from,
                         const size_t *to, const size_t *extent, WAITING)
{
    struct call call = CALL(COMMAND_COPY);
    begin(&call, all_of(source), all_of(target), false);
    cl_int code = driver.clEnqueueCopyImage(queue, source, target, from, to, extent, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_copy(&call, source, pixel_box(from, extent), target, pixel_box(to, extent));
    return code;
}

static void begin_with_image(struct call *call, cl_mem image, const size_t *extent, cl_mem buffer,
                             size_t offset)
{
    if (!extent || !recorder_enter())
        return;
    const struct memory_object *object = memory_find(image);
    struct box box = {.extent = {extent[0], extent[1], extent[2]}};
    call_uses(call, image);
    call_uses_range(call, buffer, offset, object ? box_size(&box, &object->image) : 0);
    recorder_leave();
}

static cl_int copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                   const size_t *extent, size_t offset, WAITING)
{
    struct call call = CALL(COMMAND_COPY);
    begin_with_image(&call, image, extent, buffer, offset);
    cl_int code =
        driver.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, extent, offset, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_copy(&call, image, pixel_box(origin, extent), buffer, linear_box(offset, 0));
    return code;
}

static cl_int copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                   const size_t *origin, const size_t *extent, WAITING)
{
    struct call call = CALL(COMMAND_COPY);
    begin_with_image(&call, image, extent, buffer, offset);
    cl_int code =
        driver.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, extent, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_copy(&call, buffer, linear_box(offset, 0), image, pixel_box(origin, extent));
    return code;
}

static void end_fill(struct call *call, cl_mem handle, struct box box, const void *pattern, size_t size)
{
    const struct memory_object *object = call_object(handle);
    if (object) {
        uint8_t color[FILL_COLOR_SIZE] = {0};
        if (object->image.channel_order == CL_DEPTH) /* its color is a single float */
            pattern = memcpy(color, pattern, sizeof(cl_float));
        call->record.type = box.extent[0] ? COMMAND_FILL : COMMAND_MARKER;
        call->record.target = memory_region(object, box);
        call->record.pattern = journal_add_blob(&journal, (struct bytes){pattern, size});
        call_record(call, NULL, 0);
    }
    call_end(call, false);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                          size_t offset, size_t size, WAITING)
{
    struct call call = CALL(COMMAND_FILL);
    begin(&call, (struct reach){buffer, offset, size}, nothing, false);
    cl_int code =
        driver.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_fill(&call, buffer, linear_box(offset, size), pattern, pattern_size);
    return code;
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void *color, const size_t origin[3],
                         const size_t extent[3], WAITING)
{
    struct call call = CALL(COMMAND_FILL);
    begin(&call, all_of(image), nothing, false);
    cl_int code = driver.clEnqueueFillImage(queue, image, color, origin, extent, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_fill(&call, image, pixel_box(origin, extent), color, FILL_COLOR_SIZE);
    return code;
}

void hook_transfers(cl_icd_dispatch *table)
{
    HOOK(clEnqueueReadBuffer, read_buffer);
    HOOK(clEnqueueWriteBuffer, write_buffer);
    HOOK(clEnqueueReadBufferRect, read_rectangle);
    HOOK(clEnqueueWriteBufferRect, write_rectangle);
    HOOK(clEnqueueReadImage, read_image);
    HOOK(clEnqueueWriteImage, write_image);
    HOOK(clEnqueueCopyBuffer, copy_buffer);
    HOOK(clEnqueueCopyBufferRect, copy_rectangle);
    HOOK(clEnqueueCopyImage, copy_image);
    HOOK(clEnqueueCopyImageToBuffer, copy_image_to_buffer);
    HOOK(clEnqueueCopyBufferToImage, copy_buffer_to_image);
    HOOK(clEnqueueFillBuffer, fill_buffer);
    HOOK(clEnqueueFillImage, fill_image);
}
