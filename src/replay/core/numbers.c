#include "replay/core/numbers.h"

#include "graph/variation.h"
#include "replay/core/ports.h"

thneed_status numbers_create(thneed_session *session)
{
    const thneed_model *model = session->model;
    session->derived = NEW(&session->arena, struct derived, model->inputs.count);
    if (!session->derived)
        return FAIL_MEMORY();
    ENUMERATE (index, port, model->inputs) {
        session->has_numbers |= port->formula.kind || port->limit;
        if (!port->formula.kind)
            continue;
        session->derived[index].value = arena_copy(&session->arena, port->initial.data, port->info.size);
        if (!session->derived[index].value)
            return FAIL_MEMORY();
        if (port->formula.kind == FORMULA_OF_OUTPUT)
            TRY(ports_keep_output(session, port->formula.source));
    }
    EACH (command, model->commands) {
        session->has_numbers |= command->varying.count > 0;
        session->waits_always |= command->operation == OP_WRITE
                                     ? session->derived[command->port].value != NULL
                                     : command->operation == OP_READ &&
                                           (session->looped_outputs[command->port] || command->varying.count);
    }
    return THNEED_OK;
}

static size_t present_count(const thneed_session *session, size_t input)
{
    bool restarts = session->model->inputs.items[input].formula.restarts & session_entries(session);
    return restarts ? 0 : session->derived[input].count;
}

static thneed_status compute(thneed_session *session, size_t input)
{
    const struct port *port = &session->model->inputs.items[input];
    const struct formula *formula = &port->formula;
    const uint8_t *source = NULL;
    if (formula->kind == FORMULA_OF_INPUT) {
        TRY(compute(session, formula->source));
        source = session_input(session, formula->source);
    } else if (formula->kind == FORMULA_OF_OUTPUT) {
        if (session->is_reading)
            TRY(session_wait(session));
        source = session->looped_outputs[formula->source];
    }
    if (is_computed(port) && !source)
        return FAIL(THNEED_ERROR_USAGE, "%s gives a size or a scalar, so it takes host memory only",
                    session->model->inputs.items[formula->source].info.name);
    if (formula->kind)
        formula_evaluate(formula, port->initial,
                         source ? number_in(source + formula->offset, formula->width)
                                : present_count(session, input),
                         session->derived[input].value);
    const void *value = port->limit ? session_input(session, input) : NULL;
    if (port->limit && !value)
        return FAIL(THNEED_ERROR_USAGE, "%s has a limit, so it takes host memory only", port->info.name);
    if (value && number_in(value, port->info.size) >= port->limit)
        return FAIL(THNEED_ERROR_USAGE, "%s is %llu, expected less than %zu: the model's memory ends there",
                    port->info.name, (unsigned long long)number_in(value, port->info.size), port->limit);
    return THNEED_OK;
}

thneed_status numbers_check(thneed_session *session, size_t stage)
{
    ENUMERATE (index, port, session->model->inputs)
        if (port->limit && port->info.stage <= stage && port->formula.kind != FORMULA_OF_OUTPUT &&
            session->input_entries[index] & session_entries(session))
            TRY(compute(session, index));
    return THNEED_OK;
}

thneed_status numbers_resolve(thneed_session *session, struct command *command, bool *is_empty)
{
    const thneed_model *model = session->model;
    EACH_INPUT(input, command)
    TRY(compute(session, input));
    EACH (varying, command->varying) {
        const struct port *port = &model->inputs.items[varying->input];
        if (!session_input(session, varying->input))
            return FAIL(THNEED_ERROR_USAGE, "%s is a size, which takes host memory only", port->info.name);
        size_t value = number_in(session_input(session, varying->input), port->info.size);
        command_set_field(command, *varying, value);
        *is_empty |= !value && (varying->field == FIELD_GLOBAL || varying->field == FIELD_EXTENT);
    }
    if (command->varying.count && !*is_empty && command_validate(model, command) != THNEED_OK)
        return FAIL_WITHIN(THNEED_ERROR_USAGE,
                           "a size or an offset in frame %zu does not suit the model's memory",
                           session->frame);
    return THNEED_OK;
}

void numbers_end_frame(thneed_session *session)
{
    ENUMERATE (index, port, session->model->inputs)
        if (port->formula.kind == FORMULA_COUNTER)
            session->derived[index].count =
                present_count(session, index) + ((port->formula.counts & session_entries(session)) != 0);
}
