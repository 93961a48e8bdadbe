#include "replay/core/memory.h"
#include "replay/core/numbers.h"
#include "replay/core/ports.h"

#include <stdlib.h>
#include <string.h>

thneed_status session_start(thneed_session *session)
{
    const char *folder = session->options.dump_folder;
    session->options.dump_folder = folder ? arena_format(&session->arena, "%s", folder) : NULL;
    session->options.device = NULL;
    if (folder && !session->options.dump_folder)
        return FAIL_MEMORY();
    TRY(placements_create(session));
    TRY(ports_create(session));
    return numbers_create(session);
}

static void release_all(thneed_session *session)
{
    session->backend->release(session, true);
    free((void *)session->parked.data);
    session->parked = (struct bytes){0};
}

thneed_status session_reset(thneed_session *session)
{
    release_all(session);
    session->next_stage = session->next_command = session->frame = 0;
    memset(session->pauses, 0, sizeof session->pauses);
    memset(session->deliveries, 0, session->model->outputs.count * sizeof *session->deliveries);
    for (size_t i = 0; i < session->model->inputs.count; i++)
        session->derived[i].count = 0;
    session->is_released = false;
    thneed_status status = session->backend->allocate(session);
    if (status == THNEED_OK)
        ports_feed_loops(session, true);
    session->failed = status != THNEED_OK;
    return status;
}

thneed_status thneed_session_reset(thneed_session *session)
{
    return GUARDED(session, session_reset(session));
}

void thneed_session_destroy(thneed_session *session)
{
    if (!session || !session_enter(session))
        return;
    release_all(session);
    session->backend->close(session);
    arena_free(&session->arena);
    free(session);
}
