#include "network.h"

#include <err.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REFUSE(problem, ...) ((void)snprintf((problem)->text, sizeof(problem)->text, __VA_ARGS__), false)

static bool succeeded(thneed_status status, struct problem *problem)
{
    return status == THNEED_OK || REFUSE(problem, "%s", thneed_last_error());
}

static void print_log(void *unused, const char *message)
{
    (void)unused;
    warnx("%s", message);
}

static bool find_input(struct network *network, struct problem *problem)
{
    size_t count = 0;
    const thneed_port *port;
    for (size_t i = 0; (port = thneed_model_input(network->model, i)); i++)
        if (!port->optional && !port->fed_back) {
            network->input = port;
            count++;
        }
    if (count != 1)
        return REFUSE(problem, "it takes %zu inputs, expected one picture", count);
    if (thneed_model_stage_count(network->model) > 1)
        return REFUSE(problem, "it has a %s", thneed_model_host_step(network->model, 1));
    return true;
}

/* Each output starts where an element of any type may. */
static size_t size_of_outputs(const thneed_model *model, size_t count)
{
    size_t size = 0;
    const thneed_port *port;
    for (size_t i = 0; i < count && (port = thneed_model_output(model, i)); i++)
        size += port->optional ? 0 : (port->size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    return size;
}

bool network_open(struct network *network, const char *path, const char *device, cl_context context,
                  struct problem *problem)
{
    *network = (struct network){0};
    if (!succeeded(thneed_model_load(path, &network->model), problem) || !find_input(network, problem))
        return false;
    network->slot_size = size_of_outputs(network->model, SIZE_MAX);
    if (network->slot_size == 0)
        return REFUSE(problem, "it has no output");
    network->results = calloc(RING_SIZE, network->slot_size);
    if (!network->results)
        return REFUSE(problem, "out of memory");
    thneed_session_options options = {sizeof options, .device = context ? NULL : device, .context = context,
                                      .log = print_log};
    const thneed_port *port;
    for (size_t i = 0; (port = thneed_model_input(network->model, i)); i++)
        options.close_loops |= port->fed_back;
    if (!succeeded(thneed_session_create(network->model, &options, &network->session), problem))
        return false;
    if (thneed_session_context(network->session))
        return true;
    /* Machine code was the default, but it takes no buffers. */
    thneed_session_destroy(network->session);
    network->session = NULL;
    if (device)
        return REFUSE(problem, "the daemon prepares its frames with OpenCL, expected a device of OpenCL's");
    options.device = "0";
    return succeeded(thneed_session_create(network->model, &options, &network->session), problem);
}

bool network_can_replace(const struct network *network, const struct network *other, cl_mem input,
                         struct problem *problem)
{
    const thneed_port *port = network->input, *expected = other->input;
    if (port->size != expected->size || port->type != expected->type)
        return REFUSE(problem, "its input is %zu bytes of %s, expected %zu bytes of %s", port->size,
                      thneed_type_name(port->type), expected->size, thneed_type_name(expected->type));
    if (port->rank && expected->rank &&
        (port->rank != expected->rank ||
         memcmp(port->shape, expected->shape, port->rank * sizeof(size_t)) != 0))
        return REFUSE(problem, "its input has another shape");
    /* The reset keeps the trial out of a recurrent model's state. */
    return succeeded(network_enqueue(network, 0, input, NULL, NULL), problem) &&
           succeeded(thneed_session_finish(network->session), problem) &&
           succeeded(thneed_session_reset(network->session), problem);
}

void network_close(struct network *network)
{
    thneed_session_destroy(network->session);
    thneed_model_destroy(network->model);
    free(network->results);
    *network = (struct network){0};
}

void *network_result(const struct network *network, size_t slot, size_t output)
{
    return network->results + slot * network->slot_size + size_of_outputs(network->model, output);
}

thneed_status network_enqueue(const struct network *network, size_t slot, cl_mem input, cl_event ready,
                              cl_event *done)
{
    thneed_session *session = network->session;
    thneed_status status = thneed_session_bind_input(session, network->input->name, input);
    const thneed_port *port;
    for (size_t i = 0; status == THNEED_OK && (port = thneed_model_output(network->model, i)); i++)
        if (!port->optional)
            status =
                thneed_session_set_output(session, port->name, network_result(network, slot, i), port->size);
    return status == THNEED_OK ? thneed_session_enqueue(session, ready ? 1 : 0, ready ? &ready : NULL, done)
                               : status;
}
