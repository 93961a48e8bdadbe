#include "replay/core/ports.h"

#include <string.h>

static thneed_status close_loops(thneed_session *session)
{
    const thneed_model *model = session->model;
    EACH (port, model->inputs) {
        if (!port->info.fed_back)
            continue;
        uint8_t **input = &session->looped_inputs[INDEX_IN(model->inputs, port)];
        uint8_t **output = &session->looped_outputs[port->feedback_output];
        *input = NEW(&session->arena, uint8_t, port->info.size);
        if (!*output)
            *output = NEW(&session->arena, uint8_t, model->outputs.items[port->feedback_output].info.size);
        if (!*input || !*output)
            return FAIL_MEMORY();
    }
    return THNEED_OK;
}

thneed_status ports_create(thneed_session *session)
{
    struct arena *arena = &session->arena;
    size_t inputs = session->model->inputs.count, outputs = session->model->outputs.count;

    session->inputs = NEW(arena, const void *, inputs);
    session->outputs = NEW(arena, void *, outputs);
    session->bound_inputs = NEW(arena, void *, inputs + outputs);
    session->looped_inputs = NEW(arena, uint8_t *, inputs + outputs);
    if (!session->inputs || !session->outputs || !session->bound_inputs || !session->looped_inputs)
        return FAIL_MEMORY();
    session->bound_outputs = session->bound_inputs + inputs;
    session->looped_outputs = session->looped_inputs + inputs;
    return session->options.close_loops ? close_loops(session) : THNEED_OK;
}

const void *session_input(const thneed_session *session, size_t input)
{
    if (session->looped_inputs[input])
        return session->looped_inputs[input];
    const struct port *port = &session->model->inputs.items[input];
    return session->inputs[input] || !port->info.optional ? session->inputs[input] : port->initial.data;
}

void ports_feed_loops(thneed_session *session, bool first)
{
    EACH (port, session->model->inputs) {
        uint8_t *looped = session->looped_inputs[INDEX_IN(session->model->inputs, port)];
        if (looped)
            memcpy(looped,
                   first ? port->initial.data
                         : session->looped_outputs[port->feedback_output] + port->feedback_offset,
                   port->info.size);
    }
}

thneed_status ports_check(const thneed_session *session, size_t stage)
{
    const thneed_model *model = session->model;
    ENUMERATE (index, port, model->inputs)
        if (port->info.stage <= stage && !session_input(session, index) && !session->bound_inputs[index])
            return FAIL(THNEED_ERROR_USAGE, "%s is not set, expected %zu bytes", port->info.name,
                        port->info.size);
    EACH (port, model->outputs) {
        void *const *output = &session->bound_outputs[INDEX_IN(model->outputs, port)];
        for (void *const *other = session->bound_inputs; *output && other < output; other++)
            if (*other == *output)
                return FAIL(THNEED_ERROR_USAGE, "the object bound to %s is also bound to another port",
                            port->info.name);
    }
    return THNEED_OK;
}

struct session_port session_port_at(thneed_session *session, enum operation transfer, size_t index)
{
    const port_list *ports = transfer == OP_WRITE ? &session->model->inputs : &session->model->outputs;
    return (struct session_port){session, transfer, index, &ports->items[index].info};
}

thneed_status session_find_port(thneed_session *session, enum operation transfer, const char *name,
                                bool is_given, struct session_port *port)
{
    const port_list *ports = transfer == OP_WRITE ? &session->model->inputs : &session->model->outputs;
    size_t index = name ? port_find(ports, name) : NONE;
    if (index == NONE)
        return FAIL(THNEED_ERROR_USAGE, "the model has no %s named \"%s\"",
                    transfer == OP_WRITE ? "input" : "output", name ? name : "");
    if (is_given && transfer == OP_WRITE && session->looped_inputs[index])
        return FAIL(THNEED_ERROR_USAGE, "%s cannot be set, because its loop is closed", name);
    *port = session_port_at(session, transfer, index);
    return THNEED_OK;
}

void port_set_memory(const struct session_port *port, void *data)
{
    thneed_session *session = port->session;
    if (port->transfer == OP_WRITE)
        session->inputs[port->index] = data;
    else
        session->outputs[port->index] = data;
    if (*port_bound_object(port))
        session->backend->unbind(session, port->transfer, port->index);
}

static thneed_status set_by_name(thneed_session *session, enum operation transfer, const char *name,
                                 void *data, size_t size)
{
    struct session_port port;
    TRY(session_find_port(session, transfer, name, data != NULL, &port));
    if (data && size != port.info->size)
        return FAIL(THNEED_ERROR_USAGE, "%s was given %zu bytes, expected %zu", name, size, port.info->size);
    port_set_memory(&port, data);
    return THNEED_OK;
}

thneed_status thneed_session_set_input(thneed_session *session, const char *name, const void *data,
                                       size_t size)
{
    return GUARDED(session, set_by_name(session, OP_WRITE, name, (void *)data, size));
}

thneed_status thneed_session_set_output(thneed_session *session, const char *name, void *data, size_t size)
{
    return GUARDED(session, set_by_name(session, OP_READ, name, data, size));
}
