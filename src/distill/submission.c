/* Which way of submitting is fastest depends on the driver and the frame, so it is measured. */
#include "distill/draft.h"
#include "runs/timing.h"

static const double BUDGET_SECONDS = 0.4;
/* Beyond this for each launch, submitting it cannot be what takes the time. */
static const double MAX_LAUNCH_SECONDS = 2e-3;

/* One session serves all the ways, since each would hold the weights again. */
struct track {
    const struct draft *draft;
    thneed_session *session;
    uint8_t **buffers;
};

static thneed_status run_frames(void *data, size_t way, size_t times)
{
    const struct track *track = data;
    track->session->submission = (enum submission)way;
    for (size_t i = 0; i < times; i++) {
        feed_frame(track->draft, track->session, track->session->memory.frame % track->draft->frame_count,
                   track->buffers);
        TRY(session_run_all_stages(track->session));
    }
    return THNEED_OK;
}

/* Branches are not among the ways: they need dependencies, which only the optimizer can prove. */
thneed_status choose_submission(struct draft *draft, enum submission *submission)
{
    *submission = SUBMIT_PLAIN;
    size_t launches = model_launch_number(&draft->model, draft->model.commands.count);
    if (launches < 2 || draft->frame_seconds > MAX_LAUNCH_SECONDS * (double)launches)
        return THNEED_OK;
    struct track track = {draft, .buffers = new_output_buffers(draft)};
    TRY(session_create(draft->context, &draft->model, SUBMIT_COMMAND_BUFFER, &track.session));
    size_t ways =
        1 + (track.session->submission == SUBMIT_COMMAND_BUFFER ? SUBMIT_COMMAND_BUFFER : SUBMIT_GATED);
    struct timing timings[SUBMISSION_COUNT];
    thneed_status status = run_race(draft->arena, run_frames, &track, ways, BUDGET_SECONDS, timings);
    thneed_session_destroy(track.session);
    TRY(status);
    for (enum submission way = SUBMIT_GATED; way < ways; way++)
        if (timings[way].is_faster && timings[way].ratio < timings[*submission].ratio)
            *submission = way;
    return THNEED_OK;
}
