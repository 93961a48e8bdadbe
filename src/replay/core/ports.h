/* What the caller gives each input and output: host memory, or an object that the back end binds. */
#pragma once

#include "replay/core/session.h"

THNEED_CHECKED thneed_status ports_create(thneed_session *session);
/* Fails unless the stage has all its inputs. */
THNEED_CHECKED thneed_status ports_check(const thneed_session *session, size_t stage);
/* Gives the closed loops' inputs their first values, or the values of the frame that is ending. */
void ports_feed_loops(thneed_session *session, bool first);
/* Has the session read the output into memory of its own as well. */
THNEED_CHECKED thneed_status ports_keep_output(thneed_session *session, size_t output);
/* Before a read of so many bytes. The rest of the caller's memory becomes zeros. */
void ports_note_read(thneed_session *session, size_t output, size_t length);

/* Whether the present frame needs the input. One that no command uses counts, as the caller expects. */
static inline bool session_takes(const thneed_session *session, size_t input)
{
    return !session->model->entries.count || session->input_entries[input] & session_entries(session);
}

/* The host memory that the next frame takes this input from, or NULL. */
const void *session_input(const thneed_session *session, size_t input);

/* One port of a session. */
struct session_port {
    thneed_session *session;
    enum operation transfer; /* OP_WRITE for an input, OP_READ for an output */
    size_t index;
    const thneed_port *info;
};

struct session_port session_port_at(thneed_session *session, enum operation transfer, size_t index);
/* is_given: the caller wants to give it something, which a closed loop does not take. */
THNEED_CHECKED thneed_status session_find_port(thneed_session *session, enum operation transfer,
                                               const char *name, bool is_given, struct session_port *port);
/* data may be NULL. Any bound object is let go. */
void port_set_memory(const struct session_port *port, void *data);

static inline void **port_bound_object(const struct session_port *port)
{
    return &(port->transfer == OP_WRITE ? port->session->bound_inputs
                                        : port->session->bound_outputs)[port->index];
}
