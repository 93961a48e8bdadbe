#include "replay/session.h"

#include <stdlib.h>
#include <string.h>

const void *session_input(const thneed_session *session, size_t input)
{
    if (session->looped_inputs[input])
        return session->looped_inputs[input];
    const struct port *port = &session->model->inputs.items[input];
    return session->inputs[input] || !port->info.optional ? session->inputs[input] : port->initial.data;
}

void *session_output(const thneed_session *session, size_t output)
{
    return session->outputs[output] ? session->outputs[output] : session->looped_outputs[output];
}

static void tear_down(thneed_session *session)
{
    batches_destroy(session);
    kernels_destroy(session);
    memory_destroy(&session->memory);
}

thneed_status thneed_session_reset(thneed_session *session)
{
    const thneed_model *model = session->model;
    tear_down(session);
    session->failed = true;
    session->next_stage = session->next_command = 0;
    TRY(memory_create(&session->memory, session->context, model));
    TRY(kernels_create(session));
    if (session->submission == SUBMIT_COMMAND_BUFFER)
        batches_create(session);
    EACH (port, model->inputs)
        if (session->looped_inputs[INDEX_IN(model->inputs, port)])
            memcpy(session->looped_inputs[INDEX_IN(model->inputs, port)], port->initial.data,
                   port->info.size);
    session->failed = false;
    return THNEED_OK;
}

static thneed_status close_loops(thneed_session *session)
{
    const thneed_model *model = session->model;
    EACH (port, model->inputs) {
        if (!port->info.fed_back)
            continue;
        uint8_t **input = &session->looped_inputs[INDEX_IN(model->inputs, port)];
        uint8_t **output = &session->looped_outputs[port->feedback_output];
        *input = arena_copy(&session->arena, port->initial.data, port->info.size);
        if (!*output)
            *output = NEW(&session->arena, uint8_t, model->outputs.items[port->feedback_output].info.size);
        if (!*input || !*output)
            return FAIL_MEMORY();
    }
    return THNEED_OK;
}

static thneed_status set_up(thneed_session *session)
{
    const thneed_model *model = session->model;
    session->steps = NEW(&session->arena, struct step, model->commands.count);
    session->inputs = NEW(&session->arena, const void *, model->inputs.count);
    session->looped_inputs = NEW(&session->arena, uint8_t *, model->inputs.count);
    session->outputs = NEW(&session->arena, void *, model->outputs.count);
    session->looped_outputs = NEW(&session->arena, uint8_t *, model->outputs.count);
    if (!session->steps || !session->inputs || !session->looped_inputs || !session->outputs ||
        !session->looped_outputs)
        return FAIL_MEMORY();
    cl_int code;
    session->queue = clCreateCommandQueue(session->context->handle, session->context->device.id, 0, &code);
    TRY_OPENCL(code, "create a queue");
    return thneed_session_reset(session);
}

static thneed_status destroy_if_failed(thneed_status status, thneed_session **session)
{
    if (status != THNEED_OK) {
        thneed_session_destroy(*session);
        *session = NULL;
    }
    return status;
}

thneed_status session_create(struct context *context, const thneed_model *model, enum submission submission,
                             thneed_session **session)
{
    *session = calloc(1, sizeof **session);
    if (!*session)
        return FAIL_MEMORY();
    **session = (thneed_session){.model = model, .context = context, .submission = submission};
    return destroy_if_failed(set_up(*session), session);
}

thneed_status thneed_session_create(const thneed_model *model, const thneed_session_options *given,
                                    thneed_session **session)
{
    if (!model || !session)
        return FAIL(THNEED_ERROR_USAGE, "thneed_session_create was given NULL");
    *session = NULL;
    thneed_session_options options = {0};
    if (given && given->struct_size < sizeof given->struct_size)
        return FAIL(THNEED_ERROR_USAGE, "the options' struct_size is not set");
    if (given)
        memcpy(&options, given, min_size(given->struct_size, sizeof options));
    struct context *context;
    TRY(context_create(options.device, model, &context));
    context->log = options.log;
    context->log_data = options.log_data;
    size_t target = device_find_target(&context->device, model);
    thneed_status status = session_create(
        context, model, target == NONE ? SUBMIT_PLAIN : model->targets.items[target].submission, session);
    if (status != THNEED_OK) {
        context_destroy(context);
        return status;
    }
    (*session)->owns_context = true;
    return options.close_loops ? destroy_if_failed(close_loops(*session), session) : THNEED_OK;
}

void thneed_session_destroy(thneed_session *session)
{
    if (!session)
        return;
    tear_down(session);
    if (session->queue)
        clReleaseCommandQueue(session->queue);
    if (session->owns_context)
        context_destroy(session->context);
    arena_free(&session->arena);
    free(session);
}

static thneed_status find_port(const port_list *ports, const char *kind, const char *name, const void *data,
                               size_t size, size_t *index)
{
    *index = name ? port_find(ports, name) : NONE;
    if (*index == NONE)
        return FAIL(THNEED_ERROR_USAGE, "the model has no %s named \"%s\"", kind, name ? name : "");
    size_t expected = ports->items[*index].info.size;
    if (data && size != expected)
        return FAIL(THNEED_ERROR_USAGE, "%s was given %zu bytes, expected %zu", name, size, expected);
    return THNEED_OK;
}

thneed_status thneed_session_set_input(thneed_session *session, const char *name, const void *data,
                                       size_t size)
{
    size_t index;
    TRY(find_port(&session->model->inputs, "input", name, data, size, &index));
    if (data && session->looped_inputs[index])
        return FAIL(THNEED_ERROR_USAGE, "%s cannot be set, because its loop is closed", name);
    session->inputs[index] = data;
    return THNEED_OK;
}

thneed_status thneed_session_set_output(thneed_session *session, const char *name, void *data, size_t size)
{
    size_t index;
    TRY(find_port(&session->model->outputs, "output", name, data, size, &index));
    session->outputs[index] = data;
    return THNEED_OK;
}

static void end_frame(thneed_session *session)
{
    const thneed_model *model = session->model;
    session->next_stage = session->next_command = 0;
    session->memory.frame++;
    EACH (port, model->inputs) {
        uint8_t *looped = session->looped_inputs[INDEX_IN(model->inputs, port)];
        if (looped)
            memcpy(looped, (uint8_t *)session_output(session, port->feedback_output) + port->feedback_offset,
                   port->info.size);
    }
}

thneed_status thneed_session_run_stage(thneed_session *session, size_t stage)
{
    const thneed_model *model = session->model;
    if (session->failed)
        return FAIL(THNEED_ERROR_USAGE, "the session must be reset after a failure");
    if (stage != session->next_stage)
        return FAIL(THNEED_ERROR_USAGE, "stage %zu is out of turn, expected stage %zu", stage,
                    session->next_stage);
    EACH (port, model->inputs)
        if (port->info.stage <= stage && !session_input(session, INDEX_IN(model->inputs, port)))
            return FAIL(THNEED_ERROR_USAGE, "%s is not set, expected %zu bytes", port->info.name,
                        port->info.size);
    thneed_status status = submit_stage(session);
    session->failed = status != THNEED_OK;
    if (!session->failed && ++session->next_stage == model->stage_count)
        end_frame(session);
    return status;
}

thneed_status session_run_all_stages(thneed_session *session)
{
    for (size_t stage = 0; stage < session->model->stage_count; stage++)
        TRY(thneed_session_run_stage(session, stage));
    return THNEED_OK;
}

thneed_status thneed_session_run(thneed_session *session)
{
    if (session->model->stage_count == 1)
        return thneed_session_run_stage(session, 0);
    return FAIL(THNEED_ERROR_USAGE, "the model has a %s: run it with thneed_session_run_stage",
                thneed_model_host_step(session->model, 1));
}
