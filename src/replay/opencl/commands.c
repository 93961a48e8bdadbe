#include "replay/core/ports.h"
#include "replay/opencl/session.h"
#include "replay/opencl/transfers.h"

static struct place place_of(const struct opencl_session *session, const struct region *region)
{
    return (struct place){view_object(session, region->view),
                          session->core.model->views.items[region->view].image.type != 0, region->box};
}

/* The caller's side of a transfer, unless its object is already in the model's place. */
static bool caller_place(const struct opencl_session *session, const struct command *transfer, cl_mem object,
                         const struct place *ours, struct place *theirs)
{
    static const size_t no_origin[3];
    if (!object || object == ours->object)
        return false;
    const thneed_model *model = session->core.model;
    const struct region *region = transfer->operation == OP_WRITE ? &transfer->target : &transfer->source;
    bool is_image = binding_at(session, transfer->operation, transfer->port)->is_image;
    *theirs = (struct place){object, is_image,
                             is_image ? pixel_box(no_origin, ours->box.extent)
                                      : linear_box(0, model_region_size(model, region))};
    return true;
}

static cl_int enqueue_input(const struct opencl_session *session, const struct command *write)
{
    cl_mem bound = session->core.bound_inputs[write->port];
    struct place to = place_of(session, &write->target), from;
    if (caller_place(session, write, bound, &to, &from))
        return enqueue_copy(session->queue, from, to, next_event(session));
    return bound ? CL_SUCCESS
                 : enqueue_write(session->queue, to, session_input(&session->core, write->port),
                                 next_event(session));
}

static cl_int enqueue_output(const struct opencl_session *session, const struct command *read)
{
    struct place from = place_of(session, &read->source), to;
    cl_int code = CL_SUCCESS;
    if (caller_place(session, read, session->core.bound_outputs[read->port], &from, &to))
        code = enqueue_copy(session->queue, from, to, next_event(session));
    /* A closed loop has a copy of its own, since a host step may change the caller's. */
    void *places[] = {session->core.outputs[read->port], session->core.looped_outputs[read->port]};
    for (size_t i = 0; i < COUNT_OF(places) && code == CL_SUCCESS; i++)
        if (places[i])
            code = enqueue_read(session->queue, from, places[i], next_event(session));
    return code;
}

static cl_int enqueue_transfer(const struct opencl_session *session, const struct command *command)
{
    switch (command->operation) {
    case OP_WRITE:
        return enqueue_input(session, command);
    case OP_READ:
        return enqueue_output(session, command);
    case OP_COPY:
        return enqueue_copy(session->queue, place_of(session, &command->source),
                            place_of(session, &command->target), next_event(session));
    default:
        return enqueue_fill(session->queue, place_of(session, &command->target), command->pattern,
                            next_event(session));
    }
}

static thneed_status enqueue_launch(struct opencl_session *session, size_t command,
                                    const struct launch *launch)
{
    const struct bound_kernel *kernel = &session->kernels[command];
    if (kernel->rebinds)
        TRY(kernels_rebind(session, command));
    bool has_offset = launch->offset[0] || launch->offset[1] || launch->offset[2];
    TRY_OPENCL(clEnqueueNDRangeKernel(session->queue, kernel->handle, (cl_uint)launch->dimensions,
                                      has_offset ? launch->offset : NULL, launch->global,
                                      launch->local[0] ? launch->local : NULL, 0, NULL, next_event(session)),
               "enqueue it");
    return THNEED_OK;
}

thneed_status enqueue_command(thneed_session *core, size_t index, const struct command *command)
{
    struct opencl_session *session = opencl_session(core);
    if (session->emulates)
        TRY(emulation_load(session, command));
    TRY(keep_order(session));
    if (command->operation == OP_LAUNCH)
        TRY_WITHIN(enqueue_launch(session, index, &command->launch), "launch %zu (%s)",
                   model_launch_number(core->model, index), command->launch.kernel);
    else
        TRY_OPENCL(enqueue_transfer(session, command), "enqueue a transfer");
    return session->emulates ? emulation_store(session, index) : THNEED_OK;
}

static struct place place_at(const struct opencl_session *session, struct location location)
{
    if (location.is_view)
        return place_of(session, &(struct region){location.index, location.box});
    return (struct place){allocation_object(session, location.index),
                          session->core.model->allocations.items[location.index].image.type != 0,
                          location.box};
}

thneed_status read_location(thneed_session *core, struct location from, void *bytes, bool waits)
{
    struct opencl_session *session = opencl_session(core);
    if (from.is_view)
        TRY(emulation_load_view(session, from.index));
    TRY(keep_order(session));
    if (waits)
        return read_and_wait(session->queue, place_at(session, from), bytes);
    TRY_OPENCL(enqueue_read(session->queue, place_at(session, from), bytes, NULL), "read memory");
    return THNEED_OK;
}

thneed_status write_location(thneed_session *core, struct location to, const void *bytes, bool waits)
{
    struct opencl_session *session = opencl_session(core);
    TRY(keep_order(session));
    if (waits)
        return write_and_wait(session->queue, place_at(session, to), bytes);
    TRY_OPENCL(enqueue_write(session->queue, place_at(session, to), bytes, NULL), "write memory");
    return THNEED_OK;
}
