#include "replay/core/ports.h"

#include "graph/variation.h"

#include <string.h>

thneed_status ports_keep_output(thneed_session *session, size_t output)
{
    uint8_t **kept = &session->looped_outputs[output];
    if (!*kept)
        *kept = NEW(&session->arena, uint8_t, session->model->outputs.items[output].info.size);
    return *kept ? THNEED_OK : FAIL_MEMORY();
}

static thneed_status close_loops(thneed_session *session)
{
    ENUMERATE (index, port, session->model->inputs) {
        if (!port->info.fed_back)
            continue;
        session->looped_inputs[index] = NEW(&session->arena, uint8_t, port->info.size);
        if (!session->looped_inputs[index])
            return FAIL_MEMORY();
        TRY(ports_keep_output(session, port->feedback_output));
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
    session->input_entries = NEW(arena, entry_set, inputs + outputs);
    session->deliveries = NEW(arena, struct delivery, outputs);
    if (!session->inputs || !session->outputs || !session->bound_inputs || !session->looped_inputs ||
        !session->input_entries || !session->deliveries)
        return FAIL_MEMORY();
    session->output_entries = session->input_entries + inputs;
    find_port_entries(session->model, session->input_entries, session->output_entries);
    session->bound_outputs = session->bound_inputs + inputs;
    session->looped_outputs = session->looped_inputs + inputs;
    return session->options.close_loops ? close_loops(session) : THNEED_OK;
}

const void *session_input(const thneed_session *session, size_t input)
{
    const struct port *port = &session->model->inputs.items[input];
    const void *given = session->inputs[input];
    if (session->looped_inputs[input] && !(port->info.prompted && (given || session->frame == 0)))
        return session->looped_inputs[input];
    if (port->formula.kind && (!given || is_computed(port)))
        return session->derived[input].value;
    return given || !port->info.optional ? given : port->initial.data;
}

void ports_feed_loops(thneed_session *session, bool first)
{
    ENUMERATE (index, port, session->model->inputs) {
        uint8_t *looped = session->looped_inputs[index];
        if (looped && first && port->initial.size)
            memcpy(looped, port->initial.data, port->info.size);
        else if (looped && !first && session->deliveries[port->feedback_output].frames > session->frame)
            memcpy(looped, session->looped_outputs[port->feedback_output] + port->feedback_offset,
                   port->info.size);
    }
}

void ports_note_read(thneed_session *session, size_t output, size_t length)
{
    size_t size = session->model->outputs.items[output].info.size;
    session->deliveries[output] = (struct delivery){length, session->frame + 1};
    session->is_reading |= session->looped_outputs[output] != NULL;
    if (length < size && session->outputs[output])
        memset((uint8_t *)session->outputs[output] + length, 0, size - length);
}

size_t thneed_session_input_length(const thneed_session *session, const char *name)
{
    size_t index = session && name ? port_look_up(&session->model->inputs, name) : NONE;
    return index != NONE && session_takes(session, index) ? session->model->inputs.items[index].info.size : 0;
}

size_t thneed_session_output_length(const thneed_session *session, const char *name)
{
    size_t index = session && name ? port_look_up(&session->model->outputs, name) : NONE;
    return index != NONE && session->deliveries[index].frames == session->frame + (session->next_stage > 0)
               ? session->deliveries[index].length
               : 0;
}

thneed_status ports_check(const thneed_session *session, size_t stage)
{
    const thneed_model *model = session->model;
    if (!session_entries(session))
        return FAIL(THNEED_ERROR_USAGE,
                    "the app ran its entry points by no rule: choose with thneed_session_select");
    ENUMERATE (index, port, model->inputs)
        if (port->info.stage <= stage && session_takes(session, index) && !session_input(session, index) &&
            !session->bound_inputs[index])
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
    size_t index = name ? port_look_up(ports, name) : NONE;
    if (index == NONE || is_computed(&ports->items[index]))
        return FAIL(THNEED_ERROR_USAGE, "the model has no %s named \"%s\"",
                    transfer == OP_WRITE ? "input" : "output", name ? name : "");
    if (is_given && transfer == OP_WRITE && session->looped_inputs[index] &&
        !ports->items[index].info.prompted)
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
