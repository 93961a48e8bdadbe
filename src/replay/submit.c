/* Puts commands on the queue. */
#include "replay/session.h"

static const size_t no_origin[3];

/* A box on the device. */
struct place {
    cl_mem object;
    bool is_image;
    struct box box;
};

static struct place place_of(const thneed_session *session, const struct region *region)
{
    return (struct place){memory_view(&session->memory, region->view),
                          session->model->views.items[region->view].image.type != 0, region->box};
}

/* Rectangular transfers take an origin in bytes, rows and slices. A flat box gets the other side's shape. */
static struct box as_rectangle(struct box box, const size_t extent[3])
{
    if (box_is_linear(&box))
        return (struct box){
            {box.origin[0]}, {extent[0], extent[1], extent[2]}, extent[0], extent[0] * extent[1]};
    size_t in_slice = box.origin[0] % box.slice_pitch;
    box.origin[2] = box.origin[0] / box.slice_pitch;
    box.origin[1] = in_slice / box.row_pitch;
    box.origin[0] = in_slice % box.row_pitch;
    return box;
}

static cl_int enqueue_write(cl_command_queue queue, struct place to, const void *bytes)
{
    if (to.is_image)
        return clEnqueueWriteImage(queue, to.object, CL_FALSE, to.box.origin, to.box.extent, 0, 0, bytes, 0,
                                   NULL, NULL);
    if (box_is_linear(&to.box))
        return clEnqueueWriteBuffer(queue, to.object, CL_FALSE, to.box.origin[0], to.box.extent[0], bytes, 0,
                                    NULL, NULL);
    struct box box = as_rectangle(to.box, to.box.extent);
    return clEnqueueWriteBufferRect(queue, to.object, CL_FALSE, box.origin, no_origin, box.extent,
                                    box.row_pitch, box.slice_pitch, 0, 0, bytes, 0, NULL, NULL);
}

static cl_int enqueue_read(cl_command_queue queue, struct place from, void *bytes)
{
    if (from.is_image)
        return clEnqueueReadImage(queue, from.object, CL_FALSE, from.box.origin, from.box.extent, 0, 0, bytes,
                                  0, NULL, NULL);
    if (box_is_linear(&from.box))
        return clEnqueueReadBuffer(queue, from.object, CL_FALSE, from.box.origin[0], from.box.extent[0],
                                   bytes, 0, NULL, NULL);
    struct box box = as_rectangle(from.box, from.box.extent);
    return clEnqueueReadBufferRect(queue, from.object, CL_FALSE, box.origin, no_origin, box.extent,
                                   box.row_pitch, box.slice_pitch, 0, 0, bytes, 0, NULL, NULL);
}

static cl_int enqueue_copy(cl_command_queue queue, struct place from, struct place to)
{
    if (from.is_image && to.is_image)
        return clEnqueueCopyImage(queue, from.object, to.object, from.box.origin, to.box.origin,
                                  from.box.extent, 0, NULL, NULL);
    if (from.is_image)
        return clEnqueueCopyImageToBuffer(queue, from.object, to.object, from.box.origin, from.box.extent,
                                          to.box.origin[0], 0, NULL, NULL);
    if (to.is_image)
        return clEnqueueCopyBufferToImage(queue, from.object, to.object, from.box.origin[0], to.box.origin,
                                          to.box.extent, 0, NULL, NULL);
    if (box_is_linear(&from.box) && box_is_linear(&to.box))
        return clEnqueueCopyBuffer(queue, from.object, to.object, from.box.origin[0], to.box.origin[0],
                                   from.box.extent[0], 0, NULL, NULL);
    const size_t *extent = box_is_linear(&from.box) ? to.box.extent : from.box.extent;
    struct box source = as_rectangle(from.box, extent), target = as_rectangle(to.box, extent);
    return clEnqueueCopyBufferRect(queue, from.object, to.object, source.origin, target.origin, extent,
                                   source.row_pitch, source.slice_pitch, target.row_pitch, target.slice_pitch,
                                   0, NULL, NULL);
}

static cl_int enqueue_fill(cl_command_queue queue, struct place to, struct bytes pattern)
{
    if (to.is_image)
        return clEnqueueFillImage(queue, to.object, pattern.data, to.box.origin, to.box.extent, 0, NULL,
                                  NULL);
    return clEnqueueFillBuffer(queue, to.object, pattern.data, pattern.size, to.box.origin[0],
                               to.box.extent[0], 0, NULL, NULL);
}

static cl_int enqueue_transfer(const thneed_session *session, const struct command *command)
{
    cl_command_queue queue = session->queue;
    switch (command->operation) {
    case OP_WRITE:
        return enqueue_write(queue, place_of(session, &command->target),
                             session_input(session, command->port));
    case OP_READ: {
        void *bytes = session_output(session, command->port);
        return bytes ? enqueue_read(queue, place_of(session, &command->source), bytes) : CL_SUCCESS;
    }
    case OP_COPY:
        return enqueue_copy(queue, place_of(session, &command->source), place_of(session, &command->target));
    default:
        return enqueue_fill(queue, place_of(session, &command->target), command->pattern);
    }
}

static thneed_status enqueue_launch(thneed_session *session, size_t index)
{
    const struct launch *launch = &session->model->commands.items[index].launch;
    const struct step *step = &session->steps[index];
    if (step->batch) {
        TRY_OPENCL(session->enqueue_batch(0, NULL, step->batch, 0, NULL, NULL), "enqueue its command buffer");
        return THNEED_OK;
    }
    if (step->rebinds)
        TRY(kernels_rebind(session, index));
    bool has_offset = launch->offset[0] || launch->offset[1] || launch->offset[2];
    TRY_OPENCL(clEnqueueNDRangeKernel(session->queue, step->kernel, (cl_uint)launch->dimensions,
                                      has_offset ? launch->offset : NULL, launch->global,
                                      launch->local[0] ? launch->local : NULL, 0, NULL, NULL),
               "enqueue it");
    return THNEED_OK;
}

static thneed_status enqueue_stage(thneed_session *session)
{
    const thneed_model *model = session->model;
    while (session->next_command < model->commands.count) {
        size_t index = session->next_command;
        const struct command *command = &model->commands.items[index];
        if (command->stage != session->next_stage)
            break;
        session->next_command += max_size(session->steps[index].batch_length, 1);
        if (command->phase && command->phase - 1 != session->memory.frame % model->phase_count)
            continue;
        if (command->operation == OP_LAUNCH)
            TRY_WITHIN(enqueue_launch(session, index), "launch %zu (%s)", model_launch_number(model, index),
                       command->launch.kernel);
        else
            TRY_OPENCL(enqueue_transfer(session, command), "enqueue a transfer");
    }
    return THNEED_OK;
}

/* Holding the queue until the stage is all there spares some drivers a wake-up for every launch. */
static thneed_status enqueue_stage_behind_gate(thneed_session *session)
{
    cl_int code;
    cl_event gate = clCreateUserEvent(session->context->handle, &code);
    TRY_OPENCL(code, "create an event");
    code = clEnqueueBarrierWithWaitList(session->queue, 1, &gate, NULL);
    thneed_status status =
        code == CL_SUCCESS ? enqueue_stage(session) : FAIL_OPENCL(code, "enqueue a barrier");
    code = clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    return status != THNEED_OK || code == CL_SUCCESS ? status : FAIL_OPENCL(code, "complete an event");
}

thneed_status submit_stage(thneed_session *session)
{
    bool gated = session->submission == SUBMIT_GATED;
    thneed_status status = gated ? enqueue_stage_behind_gate(session) : enqueue_stage(session);
    /* Also after a failure, since what was enqueued uses the caller's memory. */
    cl_int code = clFinish(session->queue);
    return status != THNEED_OK || code == CL_SUCCESS ? status : FAIL_OPENCL(code, "finish the frame");
}

static struct place whole(const thneed_session *session, size_t index, cl_mem object)
{
    const struct allocation *allocation = &session->model->allocations.items[index];
    bool is_image = allocation->image.type != 0;
    return (struct place){object, is_image,
                          is_image ? image_box(&allocation->image) : linear_box(0, allocation->size)};
}

thneed_status session_read_object(thneed_session *session, size_t allocation, cl_mem object, void *bytes)
{
    TRY_OPENCL(enqueue_read(session->queue, whole(session, allocation, object), bytes), "read memory");
    TRY_OPENCL(clFinish(session->queue), "read memory");
    return THNEED_OK;
}

thneed_status session_write_object(thneed_session *session, size_t allocation, cl_mem object,
                                   const void *bytes)
{
    TRY_OPENCL(enqueue_write(session->queue, whole(session, allocation, object), bytes), "write memory");
    TRY_OPENCL(clFinish(session->queue), "write memory");
    return THNEED_OK;
}
