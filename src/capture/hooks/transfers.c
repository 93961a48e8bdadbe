#include "capture/hooks/halves.h"
#include "capture/hooks/hooks.h"
#include "capture/state/recording.h"

#include <string.h>

static const struct touched nothing;

static struct touched all_of(cl_mem handle)
{
    return (struct touched){handle, 0, SIZE_MAX};
}

static struct touched rectangle_of(cl_mem buffer, const size_t *origin, const size_t *extent,
                                   size_t row_pitch, size_t slice_pitch)
{
    if (!origin || !extent)
        return nothing;
    struct box box = buffer_box(origin, extent, row_pitch, slice_pitch);
    struct span span = box_span(&box);
    return (struct touched){buffer, span.start, span_size(span)};
}

void begin_transfer(struct call *call, struct touched one, struct touched other)
{
    if (!recorder_enter())
        return;
    call_uses(call, one.handle, one.offset, one.size);
    call_uses(call, other.handle, other.offset, other.size);
    uint64_t type = call->command.record.type;
    if (!call->enqueued.blocking && (type == COMMAND_READ || (type == COMMAND_WRITE && write_may_be_late())))
        call_needs_event(call);
    recorder_leave();
}

/* A blocking write's memory is the app's again when the call returns, which may be before the command is
 * complete. So its bytes are taken at once, after those of any read that brought them. */
bool transfer_succeeded(struct call *call, cl_int code)
{
    if (call->enqueued.blocking && call->command.record.type == COMMAND_WRITE)
        collect_completed(NULL);
    return call_succeeded(call, code);
}

void end_transfer(struct call *call, cl_mem handle, struct box box, const size_t *extent,
                  struct host_side side)
{
    static const size_t no_origin[3];
    struct memory_object *object = call_object(handle);
    if (object && box.extent[0] == 0) {
        call->command.record.type = COMMAND_MARKER;
        call_record(call);
    } else if (object) {
        struct host_memory host = {side.pointer, buffer_box(side.origin ? side.origin : no_origin, extent,
                                                            side.row_pitch, side.slice_pitch)};
        if (object->image.type)
            host = host_image(side.pointer, &object->image, extent, side.row_pitch, side.slice_pitch);
        call->command.source = call->command.target = (struct object_box){object, box};
        call_record(call);
        (call->command.record.type == COMMAND_READ ? expect_read : expect_write)(&call->enqueued, host);
    }
    call_end(call);
}

/* Each of these serves a read and a write, whose signatures differ only in a const. */

#define BUFFER_HOOK(hook, type, function, pointer_type)                                                      \
    static cl_int hook(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,  \
                       pointer_type pointer, WAITING)                                                        \
    {                                                                                                        \
        struct call call = CALL(type, blocking);                                                             \
        begin_transfer(&call, (struct touched){buffer, offset, size}, nothing);                              \
        cl_int code = driver.function(queue, buffer, blocking, offset, size, pointer, FORWARD_WAITING);      \
        struct box box = linear_box(offset, size);                                                           \
        if (transfer_succeeded(&call, code))                                                                 \
            end_transfer(&call, buffer, box, box.extent, (struct host_side){.pointer = pointer});            \
        return code;                                                                                         \
    }

#define RECTANGLE_HOOK(hook, type, function, pointer_type)                                                   \
    static cl_int hook(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,        \
                       const size_t *host_origin, const size_t *extent, size_t row_pitch,                    \
                       size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,                   \
                       pointer_type pointer, WAITING)                                                        \
    {                                                                                                        \
        struct call call = CALL(type, blocking);                                                             \
        begin_transfer(&call, rectangle_of(buffer, origin, extent, row_pitch, slice_pitch), nothing);        \
        cl_int code =                                                                                        \
            driver.function(queue, buffer, blocking, origin, host_origin, extent, row_pitch, slice_pitch,    \
                            host_row_pitch, host_slice_pitch, pointer, FORWARD_WAITING);                     \
        if (transfer_succeeded(&call, code))                                                                 \
            end_transfer(&call, buffer, buffer_box(origin, extent, row_pitch, slice_pitch), extent,          \
                         (struct host_side){pointer, host_origin, host_row_pitch, host_slice_pitch});        \
        return code;                                                                                         \
    }

#define IMAGE_HOOK(hook, type, function, pointer_type)                                                       \
    static cl_int hook(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,         \
                       const size_t *extent, size_t row_pitch, size_t slice_pitch, pointer_type pointer,     \
                       WAITING)                                                                              \
    {                                                                                                        \
        struct call call = CALL(type, blocking);                                                             \
        begin_transfer(&call, all_of(image), nothing);                                                       \
        cl_int code = driver.function(queue, image, blocking, origin, extent, row_pitch, slice_pitch,        \
                                      pointer, FORWARD_WAITING);                                             \
        if (transfer_succeeded(&call, code))                                                                 \
            end_transfer(&call, image, pixel_box(origin, extent), extent,                                    \
                         (struct host_side){pointer, NULL, row_pitch, slice_pitch});                         \
        return code;                                                                                         \
    }

BUFFER_HOOK(read_buffer, COMMAND_READ, clEnqueueReadBuffer, void *)
BUFFER_HOOK(write_buffer, COMMAND_WRITE, clEnqueueWriteBuffer, const void *)
RECTANGLE_HOOK(read_rectangle, COMMAND_READ, clEnqueueReadBufferRect, void *)
RECTANGLE_HOOK(write_rectangle, COMMAND_WRITE, clEnqueueWriteBufferRect, const void *)
IMAGE_HOOK(read_image, COMMAND_READ, clEnqueueReadImage, void *)
IMAGE_HOOK(write_image, COMMAND_WRITE, clEnqueueWriteImage, const void *)

/* Between an image and a buffer, the buffer's box comes with a size of 0, and takes the image's. */
void end_copy(struct call *call, cl_mem source_handle, struct box from, cl_mem target_handle, struct box to)
{
    struct memory_object *source = call_object(source_handle), *target = call_object(target_handle);
    if (source && target) {
        if (from.extent[0] == 0)
            from.extent[0] = box_size(&to, &target->image);
        if (to.extent[0] == 0)
            to.extent[0] = box_size(&from, &source->image);
        call->command.record.type = to.extent[0] ? COMMAND_COPY : COMMAND_MARKER;
        call->command.source = (struct object_box){source, from};
        call->command.target = (struct object_box){target, to};
        call_record(call);
    }
    call_end(call);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t from, size_t to,
                          size_t size, WAITING)
{
    struct call call = CALL(COMMAND_COPY, false);
    begin_transfer(&call, (struct touched){source, from, size}, (struct touched){target, to, size});
    cl_int code = driver.clEnqueueCopyBuffer(queue, source, target, from, to, size, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_copy(&call, source, linear_box(from, size), target, linear_box(to, size));
    return code;
}

static cl_int copy_rectangle(cl_command_queue queue, cl_mem source, cl_mem target, const size_t *from,
                             const size_t *to, const size_t *extent, size_t from_row_pitch,
                             size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch, WAITING)
{
    struct call call = CALL(COMMAND_COPY, false);
    begin_transfer(&call, rectangle_of(source, from, extent, from_row_pitch, from_slice_pitch),
                   rectangle_of(target, to, extent, to_row_pitch, to_slice_pitch));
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
    struct call call = CALL(COMMAND_COPY, false);
    begin_transfer(&call, all_of(source), all_of(target));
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
    const struct memory_object *object = object_find(image);
    struct box box = {.extent = {extent[0], extent[1], extent[2]}};
    call_uses(call, image, 0, SIZE_MAX);
    call_uses(call, buffer, offset, object ? box_size(&box, &object->image) : 0);
    recorder_leave();
}

static cl_int copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                   const size_t *extent, size_t offset, WAITING)
{
    struct call call = CALL(COMMAND_COPY, false);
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
    struct call call = CALL(COMMAND_COPY, false);
    begin_with_image(&call, image, extent, buffer, offset);
    cl_int code =
        driver.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, extent, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_copy(&call, buffer, linear_box(offset, 0), image, pixel_box(origin, extent));
    return code;
}

void end_fill(struct call *call, cl_mem handle, struct box box, const void *pattern, size_t size)
{
    struct memory_object *object = call_object(handle);
    if (object) {
        uint8_t color[FILL_COLOR_SIZE] = {0};
        if (object->image.channel_order == CL_DEPTH) /* its color is a single float */
            pattern = memcpy(color, pattern, sizeof(cl_float));
        call->command.record.type = box.extent[0] ? COMMAND_FILL : COMMAND_MARKER;
        call->command.target = (struct object_box){object, box};
        call->command.record.pattern = journal_add_blob(&journal, (struct bytes){pattern, size});
        call_record(call);
    }
    call_end(call);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                          size_t offset, size_t size, WAITING)
{
    struct call call = CALL(COMMAND_FILL, false);
    begin_transfer(&call, (struct touched){buffer, offset, size}, nothing);
    cl_int code =
        driver.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_fill(&call, buffer, linear_box(offset, size), pattern, pattern_size);
    return code;
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void *color, const size_t origin[3],
                         const size_t extent[3], WAITING)
{
    struct call call = CALL(COMMAND_FILL, false);
    begin_transfer(&call, all_of(image), nothing);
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
