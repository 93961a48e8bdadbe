/* Which way of submitting is fastest depends on the driver and the frame, so it is measured. */
#include "base/clock.h"
#include "base/number.h"
#include "distill/draft.h"

#include <stdlib.h>

/* Branches need dependencies, which only the optimizer can prove. */
#define WAY_COUNT SUBMIT_BRANCHES
enum { MIN_ROUNDS = 5, MAX_ROUNDS = 101, FRAMES_PER_ROUND = 3 };
static const double BUDGET_SECONDS = 0.6;
static const double LONG_FRAME_SECONDS = 0.03; /* a round by itself */
static const double MIN_GAIN = 0.02;
/* Beyond this for each launch, submitting it cannot be what takes the time. */
static const double MAX_LAUNCH_SECONDS = 2e-3;

static thneed_status time_frames(const struct draft *draft, thneed_session *session, uint8_t **buffers,
                                 double *seconds)
{
    double start = clock_seconds();
    for (size_t i = 0; i < (draft->frame_seconds > LONG_FRAME_SECONDS ? 1 : FRAMES_PER_ROUND); i++) {
        feed_frame(draft, session, session->memory.frame % draft->frame_count, buffers);
        TRY(session_run_all_stages(session));
    }
    *seconds = clock_seconds() - start;
    return THNEED_OK;
}

/* In interleaved rounds, each compared with plain submission in the same round. */
static thneed_status race(const struct draft *draft, thneed_session *session, enum submission *winner)
{
    uint8_t **buffers = new_output_buffers(draft);
    double ratios[WAY_COUNT][MAX_ROUNDS], seconds[WAY_COUNT], start = clock_seconds();
    size_t rounds = 0;
    bool has_batches = session->submission == SUBMIT_COMMAND_BUFFER;
    for (; rounds < MAX_ROUNDS && (rounds < MIN_ROUNDS || clock_seconds() - start < BUDGET_SECONDS);
         rounds++) {
        for (size_t turn = 0; turn < WAY_COUNT; turn++) {
            size_t way = (turn + rounds) % WAY_COUNT;
            session->submission = (enum submission)way;
            TRY(time_frames(draft, session, buffers, &seconds[way]));
        }
        for (size_t way = 0; way < WAY_COUNT; way++)
            ratios[way][rounds] = seconds[way] / seconds[SUBMIT_PLAIN];
    }
    double best = 1 - MIN_GAIN;
    for (enum submission way = SUBMIT_GATED; way < WAY_COUNT; way++) {
        qsort(ratios[way], rounds, sizeof(double), compare_doubles);
        if ((has_batches || way != SUBMIT_COMMAND_BUFFER) && ratios[way][rounds / 2] < best &&
            ratios[way][rounds * 2 / 3] < 1) {
            best = ratios[way][rounds / 2];
            *winner = way;
        }
    }
    return THNEED_OK;
}

thneed_status choose_submission(struct draft *draft, enum submission *submission)
{
    *submission = SUBMIT_PLAIN;
    size_t launches = model_launch_number(&draft->model, draft->model.commands.count);
    if (launches < 2 || draft->frame_seconds > MAX_LAUNCH_SECONDS * (double)launches)
        return THNEED_OK;
    /* One session serves all the ways, since each would hold the weights again. */
    thneed_session *session;
    TRY(session_create(draft->context, &draft->model, SUBMIT_COMMAND_BUFFER, &session));
    thneed_status status = race(draft, session, submission);
    thneed_session_destroy(session);
    return status;
}
