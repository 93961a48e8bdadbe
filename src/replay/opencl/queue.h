/* The order of a session's queue, and waiting for it. */
#pragma once

#include "replay/opencl/session.h"

THNEED_CHECKED thneed_status queue_open(struct opencl_session *session);
/* On the caller's out-of-order queue, makes what follows wait for what came before. */
THNEED_CHECKED thneed_status keep_order(const struct opencl_session *session);

/* As struct backend describes them. */
THNEED_CHECKED thneed_status queue_hold(thneed_session *session);
THNEED_CHECKED thneed_status queue_wait(thneed_session *session);
void queue_drain(thneed_session *session);

static inline cl_event *next_event(const struct opencl_session *session)
{
    return session->make_event ? session->make_event(session->event_data) : NULL;
}
