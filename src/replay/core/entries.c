/* Which of a model's entry points a session's frames run. */
#include "graph/variation.h"
#include "replay/core/session.h"

entry_set session_entries(const thneed_session *session)
{
    const thneed_model *model = session->model;
    if (session->selection || model->entries.count <= 1)
        return session->selection ? session->selection : ALL_ENTRIES;
    return schedule_at(&model->schedule, session->frame);
}

bool session_runs_command(const thneed_session *session, const struct command *command)
{
    return (!session->model->entries.count || session_entries(session) & ENTRY_FLAG(command->entry)) &&
           command_runs_in_turn(session->model, command, session_turn(session, command->entry));
}

static thneed_status select_entries(thneed_session *session, const char *names)
{
    if (session->next_stage != 0)
        return FAIL(THNEED_ERROR_USAGE, "entry points cannot be chosen in mid-frame");
    return parse_entries(session->model, names, &session->selection);
}

thneed_status thneed_session_select(thneed_session *session, const char *entries)
{
    return GUARDED(session, select_entries(session, entries));
}
