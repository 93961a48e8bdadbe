/* Puts commands on the queue. */
#include "replay/session.h"

static struct place place_of(const thneed_session *session, const struct region *region)
{
    return (struct place){memory_view(&session->memory, region->view),
                          session->model->views.items[region->view].image.type != 0, region->box};
}

/* The caller's side of a transfer, unless its object is already in the model's place. */
static bool caller_place(const struct binding *binding, const struct place *ours, size_t size,
                         struct place *theirs)
{
    static const size_t no_origin[3];
    *theirs =
        (struct place){binding->object, binding->is_image,
                       binding->is_image ? pixel_box(no_origin, ours->box.extent) : linear_box(0, size)};
    return binding->object && binding->object != ours->object;
}

static cl_int enqueue_input(const thneed_session *session, const struct command *write)
{
    const struct binding *binding = &session->bound_inputs[write->port];
    struct place to = place_of(session, &write->target), from;
    if (caller_place(binding, &to, session->model->inputs.items[write->port].info.size, &from))
        return enqueue_copy(session->queue, from, to, session_event(session));
    return binding->object ? CL_SUCCESS
                           : enqueue_write(session->queue, to, session_input(session, write->port),
                                           session_event(session));
}

static cl_int enqueue_output(const thneed_session *session, const struct command *read)
{
    struct place from = place_of(session, &read->source), to;
    cl_int code = CL_SUCCESS;
    if (caller_place(&session->bound_outputs[read->port], &from,
                     session->model->outputs.items[read->port].info.size, &to))
        code = enqueue_copy(session->queue, from, to, session_event(session));
    /* A closed loop has a copy of its own, since a host step may change the caller's. */
    void *places[] = {session->outputs[read->port], session->looped_outputs[read->port]};
    for (size_t i = 0; i < COUNT_OF(places) && code == CL_SUCCESS; i++)
        if (places[i])
            code = enqueue_read(session->queue, from, places[i], session_event(session));
    return code;
}

static cl_int enqueue_transfer(const thneed_session *session, const struct command *command)
{
    switch (command->operation) {
    case OP_WRITE:
        return enqueue_input(session, command);
    case OP_READ:
        return enqueue_output(session, command);
    case OP_COPY:
        return enqueue_copy(session->queue, place_of(session, &command->source),
                            place_of(session, &command->target), session_event(session));
    default:
        return enqueue_fill(session->queue, place_of(session, &command->target), command->pattern,
                            session_event(session));
    }
}

thneed_status enqueue_launch(thneed_session *session, size_t command, cl_command_queue queue,
                             size_t wait_count, const cl_event *wait_list, cl_event *done)
{
    const struct launch *launch = &session->model->commands.items[command].launch;
    const struct step *step = &session->steps[command];
    thneed_status status = step->rebinds ? kernels_rebind(session, command) : THNEED_OK;
    if (status == THNEED_OK) {
        bool has_offset = launch->offset[0] || launch->offset[1] || launch->offset[2];
        cl_int code = clEnqueueNDRangeKernel(
            queue, step->kernel, (cl_uint)launch->dimensions, has_offset ? launch->offset : NULL,
            launch->global, launch->local[0] ? launch->local : NULL, (cl_uint)wait_count, wait_list, done);
        status = code == CL_SUCCESS ? THNEED_OK : FAIL_OPENCL(code, "enqueue it");
    }
    TRY_WITHIN(status, "launch %zu (%s)", model_launch_number(session->model, command), launch->kernel);
    return THNEED_OK;
}

thneed_status keep_order(const thneed_session *session)
{
    if (session->is_out_of_order)
        TRY_OPENCL(clEnqueueBarrierWithWaitList(session->queue, 0, NULL, NULL), "enqueue a barrier");
    return THNEED_OK;
}

thneed_status session_enqueue_command(thneed_session *session, size_t index)
{
    const struct command *command = &session->model->commands.items[index];
    if (session->memory.emulates)
        TRY(emulation_load(session, command));
    TRY(keep_order(session));
    if (command->operation == OP_LAUNCH)
        TRY(enqueue_launch(session, index, session->queue, 0, NULL, session_event(session)));
    else
        TRY_OPENCL(enqueue_transfer(session, command), "enqueue a transfer");
    if (session->memory.emulates)
        TRY(emulation_store(session, index));
    return session->observer && command->operation == OP_LAUNCH ? observe_launch(session, index) : THNEED_OK;
}

/* Observers and emulation put their own commands between launches, and a profile is of one queue. */
static bool can_branch(const thneed_session *session)
{
    return session->branch_queue && !session->observer && !session->memory.emulates && !session->make_event;
}

static thneed_status enqueue_stage(thneed_session *session, bool in_batches)
{
    const thneed_model *model = session->model;
    while (session->next_command < model->commands.count) {
        size_t index = session->next_command;
        const struct command *command = &model->commands.items[index];
        const struct step *step = &session->steps[index];
        if (command->stage != session->next_stage)
            break;
        if (command_is_branch(command) && can_branch(session)) {
            TRY(branches_enqueue(session));
            continue;
        }
        bool is_batch = in_batches && step->batch;
        session->next_command += is_batch ? step->batch_length : 1;
        if (is_batch)
            TRY_OPENCL(session->enqueue_batch(0, NULL, step->batch, 0, NULL, NULL),
                       "enqueue a command buffer");
        else if (command_runs_in_frame(model, command, session->memory.frame))
            TRY(session_enqueue_command(session, index));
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
        code == CL_SUCCESS ? enqueue_stage(session, false) : FAIL_OPENCL(code, "enqueue a barrier");
    code = clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    return status != THNEED_OK || code == CL_SUCCESS ? status : FAIL_OPENCL(code, "complete an event");
}

thneed_status submit_stage(thneed_session *session, bool will_wait)
{
    /* Observers and emulation wait in mid-frame, and a command buffer cannot be pending twice. */
    bool is_undisturbed =
        will_wait && !session->observer && !session->memory.emulates && !session->is_out_of_order;
    if (is_undisturbed && session->submission == SUBMIT_GATED)
        return enqueue_stage_behind_gate(session);
    /* A batch has only one event. */
    return enqueue_stage(session, is_undisturbed && session->submission == SUBMIT_COMMAND_BUFFER &&
                                      !session->make_event);
}
