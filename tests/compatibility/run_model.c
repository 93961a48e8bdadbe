/* run_model MODEL < INPUTS > OUTPUTS
 *
 * Runs any model, stages too, through the public API. Optional inputs keep their
 * defaults, loops are closed, after a prompt of zeros if they need one, and every output is written. */
#include <stdio.h>
#include <stdlib.h>
#include <thneed.h>

enum { MAX_PORTS = 16, MAX_PORT_SIZE = 16384 };

static char inputs[MAX_PORTS][MAX_PORT_SIZE], outputs[MAX_PORTS][MAX_PORT_SIZE];

static void require(bool condition, const char *message)
{
    if (condition)
        return;
    fprintf(stderr, "%s\n", message ? message : thneed_last_error());
    exit(EXIT_FAILURE);
}

static void check(thneed_status status)
{
    require(status == THNEED_OK, NULL);
}

static bool read_frame(const thneed_model *model, thneed_session *session, bool is_first)
{
    const thneed_port *port;
    for (size_t i = 0; (port = thneed_model_input(model, i)); i++) {
        require(i < MAX_PORTS && port->size <= MAX_PORT_SIZE, "the inputs are too large");
        if (port->prompted)
            check(thneed_session_set_input(session, port->name, is_first ? inputs[i] : NULL,
                                           is_first ? port->size : 0));
        if (port->optional || port->fed_back)
            continue;
        if (fread(inputs[i], 1, port->size, stdin) != port->size)
            return false;
        check(thneed_session_set_input(session, port->name, inputs[i], port->size));
    }
    return true;
}

static void print_message(void *user_data, const char *message)
{
    fprintf(user_data, "%s\n", message);
}

int main(int count, char **arguments)
{
    require(count == 2, "usage: run_model MODEL < INPUTS > OUTPUTS");
    thneed_model *model;
    thneed_session *session;
    thneed_session_options options = {sizeof options, .close_loops = true, .log = print_message,
                                      .log_data = stderr};
    check(thneed_model_load(arguments[1], &model));
    check(thneed_session_create(model, &options, &session));
    const thneed_port *port;
    for (size_t i = 0; (port = thneed_model_output(model, i)); i++) {
        require(i < MAX_PORTS && port->size <= MAX_PORT_SIZE, "the outputs are too large");
        check(thneed_session_set_output(session, port->name, outputs[i], port->size));
    }
    for (bool is_first = true; read_frame(model, session, is_first); is_first = false) {
        for (size_t stage = 0; stage < thneed_model_stage_count(model); stage++)
            check(thneed_session_run_stage(session, stage));
        for (size_t i = 0; (port = thneed_model_output(model, i)); i++)
            fwrite(outputs[i], 1, port->size, stdout);
    }
    thneed_session_destroy(session);
    thneed_model_destroy(model);
    return EXIT_SUCCESS;
}
