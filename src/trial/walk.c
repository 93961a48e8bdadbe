#include "trial/stepping.h"

#include "replay/core/ports.h"

thneed_status walk_frame(thneed_session *session, command_visitor *visit, void *data)
{
    const thneed_model *model = session->model;
    EACH (command, model->commands)
        if (command_runs_in_frame(model, command, session->frame)) {
            thneed_status status = visit(session, INDEX_IN(model->commands, command), data);
            if (status != THNEED_OK) {
                session->backend->drain(session); /* what was enqueued uses the caller's memory */
                return status;
            }
        }
    session->frame++;
    TRY(session_wait(session));
    ports_feed_loops(session, false);
    return THNEED_OK;
}
