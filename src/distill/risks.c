#include "distill/job.h"

#include <fcntl.h>
#include <unistd.h>

enum { BASE_SECONDS = 20, FRAMES = 2000 };
/* All memory is read again and again, however short the frame is. */
static const double SECONDS_PER_OBJECT = 2e-3, SECONDS_PER_BYTE = 1e-7;

static int saved_stderr;

static unsigned time_limit(enum risk risk, const thneed_model *model, double frame_seconds)
{
    double seconds = BASE_SECONDS + frame_seconds * FRAMES +
                     (risk == RISK_TRACERS || risk == RISK_LIMITS ? 2 * TRACING_SECONDS : 0);
    EACH (allocation, model->allocations)
        seconds += SECONDS_PER_OBJECT + SECONDS_PER_BYTE * (double)allocation->size;
    return (unsigned)seconds;
}

bool risk_begin(const struct job *job, enum risk risk, const thneed_model *model, double frame_seconds)
{
    if (job->is_barred[risk])
        return false;
    job->state->risk = risk;
    alarm(time_limit(risk, model, frame_seconds));
    /* A driver's dying words would only alarm the user. */
    saved_stderr = dup(STDERR_FILENO);
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDERR_FILENO);
    close(null);
    return true;
}

thneed_status risk_end(const struct job *job, thneed_status status)
{
    if (job->state->risk == RISK_NONE)
        return status;
    alarm(0);
    if (saved_stderr >= 0) {
        dup2(saved_stderr, STDERR_FILENO);
        close(saved_stderr);
    }
    if (status == THNEED_OK)
        job->state->risk = RISK_NONE;
    return status;
}
