#include "replay/opencl/transfers.h"

static const size_t no_origin[3];

/* Rectangular transfers take an origin in bytes, rows and slices. A flat box gets the other side's shape. */
static struct box as_rectangle(struct box box, const size_t extent[3])
{
    if (box_is_linear(&box))
        return (struct box){
            {box.origin[0]}, {extent[0], extent[1], extent[2]}, extent[0], extent[0] * extent[1]};
    box.origin[2] = extent[2] > 1 ? box.origin[0] / box.slice_pitch : 0; /* as OpenCL asks of a flat one */
    size_t in_slice = box.origin[0] - box.origin[2] * box.slice_pitch;
    box.origin[1] = in_slice / box.row_pitch;
    box.origin[0] = in_slice % box.row_pitch;
    return box;
}

cl_int enqueue_write(cl_command_queue queue, struct place to, const void *bytes, cl_event *done)
{
    if (to.is_image)
        return clEnqueueWriteImage(queue, to.object, CL_FALSE, to.box.origin, to.box.extent, 0, 0, bytes, 0,
                                   NULL, done);
    if (box_is_linear(&to.box))
        return clEnqueueWriteBuffer(queue, to.object, CL_FALSE, to.box.origin[0], to.box.extent[0], bytes, 0,
                                    NULL, done);
    struct box box = as_rectangle(to.box, to.box.extent);
    return clEnqueueWriteBufferRect(queue, to.object, CL_FALSE, box.origin, no_origin, box.extent,
                                    box.row_pitch, box.slice_pitch, 0, 0, bytes, 0, NULL, done);
}

cl_int enqueue_read(cl_command_queue queue, struct place from, void *bytes, cl_event *done)
{
    if (from.is_image)
        return clEnqueueReadImage(queue, from.object, CL_FALSE, from.box.origin, from.box.extent, 0, 0, bytes,
                                  0, NULL, done);
    if (box_is_linear(&from.box))
        return clEnqueueReadBuffer(queue, from.object, CL_FALSE, from.box.origin[0], from.box.extent[0],
                                   bytes, 0, NULL, done);
    struct box box = as_rectangle(from.box, from.box.extent);
    return clEnqueueReadBufferRect(queue, from.object, CL_FALSE, box.origin, no_origin, box.extent,
                                   box.row_pitch, box.slice_pitch, 0, 0, bytes, 0, NULL, done);
}

cl_int enqueue_copy(cl_command_queue queue, struct place from, struct place to, cl_event *done)
{
    if (from.is_image && to.is_image)
        return clEnqueueCopyImage(queue, from.object, to.object, from.box.origin, to.box.origin,
                                  from.box.extent, 0, NULL, done);
    if (from.is_image)
        return clEnqueueCopyImageToBuffer(queue, from.object, to.object, from.box.origin, from.box.extent,
                                          to.box.origin[0], 0, NULL, done);
    if (to.is_image)
        return clEnqueueCopyBufferToImage(queue, from.object, to.object, from.box.origin[0], to.box.origin,
                                          to.box.extent, 0, NULL, done);
    if (box_is_linear(&from.box) && box_is_linear(&to.box))
        return clEnqueueCopyBuffer(queue, from.object, to.object, from.box.origin[0], to.box.origin[0],
                                   from.box.extent[0], 0, NULL, done);
    const size_t *extent = box_is_linear(&from.box) ? to.box.extent : from.box.extent;
    struct box source = as_rectangle(from.box, extent), target = as_rectangle(to.box, extent);
    return clEnqueueCopyBufferRect(queue, from.object, to.object, source.origin, target.origin, extent,
                                   source.row_pitch, source.slice_pitch, target.row_pitch, target.slice_pitch,
                                   0, NULL, done);
}

cl_int enqueue_fill(cl_command_queue queue, struct place to, struct bytes pattern, cl_event *done)
{
    if (to.is_image)
        return clEnqueueFillImage(queue, to.object, pattern.data, to.box.origin, to.box.extent, 0, NULL,
                                  done);
    return clEnqueueFillBuffer(queue, to.object, pattern.data, pattern.size, to.box.origin[0],
                               to.box.extent[0], 0, NULL, done);
}

thneed_status read_and_wait(cl_command_queue queue, struct place from, void *bytes)
{
    TRY_OPENCL(enqueue_read(queue, from, bytes, NULL), "read memory");
    TRY_OPENCL(clFinish(queue), "read memory");
    return THNEED_OK;
}

thneed_status write_and_wait(cl_command_queue queue, struct place to, const void *bytes)
{
    TRY_OPENCL(enqueue_write(queue, to, bytes, NULL), "write memory");
    TRY_OPENCL(clFinish(queue), "write memory");
    return THNEED_OK;
}
