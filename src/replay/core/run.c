#include "replay/core/numbers.h"
#include "replay/core/ports.h"

thneed_status session_enqueue_command(thneed_session *session, size_t index)
{
    const struct command *command = &session->model->commands.items[index];
    struct command resolved;
    bool is_empty = false;
    if (session->has_numbers) {
        resolved = *command;
        command = &resolved;
        TRY(numbers_resolve(session, &resolved, &is_empty));
    }
    if (command->operation == OP_READ)
        ports_note_read(session, command->port, model_region_size(session->model, &command->source));
    if (is_empty)
        return THNEED_OK;
    TRY(session->backend->enqueue(session, index, command));
    bool is_observed = session->observer && command->operation == OP_LAUNCH;
    return is_observed ? observe_launch(session, index, &command->launch) : THNEED_OK;
}

void session_end_frame(thneed_session *session)
{
    numbers_end_frame(session);
    ports_feed_loops(session, false);
    entry_set entries = session_entries(session);
    for (size_t entry = 0; entry < session->model->entries.count; entry++)
        session->pauses[entry] += !(entries & ENTRY_FLAG(entry));
    session->frame++;
}

static thneed_status enqueue_stage(thneed_session *session, bool waits)
{
    const thneed_model *model = session->model;
    if (waits && !session->observer)
        TRY(session->backend->hold(session));
    for (; session->next_command < model->commands.count; session->next_command++) {
        const struct command *command = &model->commands.items[session->next_command];
        if (command->stage != session->next_stage)
            break;
        if (session_runs_command(session, command))
            TRY(session_enqueue_command(session, session->next_command));
    }
    return THNEED_OK;
}

thneed_status session_abandon_if_failed(thneed_session *session, thneed_status status)
{
    if (status != THNEED_OK) {
        session->backend->drain(session);
        session->failed = true;
    }
    return status;
}

thneed_status session_submit_stage(thneed_session *session, bool waits)
{
    TRY(session_abandon_if_failed(session, enqueue_stage(session, waits)));
    if (waits)
        TRY(session_wait(session));
    if (++session->next_stage == session->model->stage_count) {
        session->next_stage = session->next_command = 0;
        session_end_frame(session);
    }
    return THNEED_OK;
}

static thneed_status prepare_stage(thneed_session *session, size_t stage)
{
    if (stage != session->next_stage && !session->failed)
        return FAIL(THNEED_ERROR_USAGE, "stage %zu is out of turn, expected stage %zu", stage,
                    session->next_stage);
    TRY(ports_check(session, stage));
    if (session->has_numbers && !session->failed)
        TRY(numbers_check(session, stage));
    return session_make_ready(session);
}

static thneed_status run_stage(thneed_session *session, size_t stage)
{
    TRY(prepare_stage(session, stage));
    return session_submit_stage(session, true);
}

thneed_status session_run_all_stages(thneed_session *session)
{
    for (size_t stage = 0; stage < session->model->stage_count; stage++)
        TRY(run_stage(session, stage));
    return THNEED_OK;
}

thneed_status session_prepare_frame(thneed_session *session)
{
    if (session->model->stage_count > 1)
        return FAIL(THNEED_ERROR_USAGE, "the model has a %s: run it with thneed_session_run_stage",
                    thneed_model_host_step(session->model, 1));
    return prepare_stage(session, 0);
}

static thneed_status run(thneed_session *session)
{
    TRY(session_prepare_frame(session));
    return session_submit_stage(session, true);
}

thneed_status thneed_session_run(thneed_session *session)
{
    return GUARDED(session, run(session));
}

thneed_status thneed_session_run_stage(thneed_session *session, size_t stage)
{
    return GUARDED(session, run_stage(session, stage));
}

thneed_status thneed_session_finish(thneed_session *session)
{
    return GUARDED(session, session_wait(session));
}
