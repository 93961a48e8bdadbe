#include "distill/job.h"

#include <fcntl.h>
#include <unistd.h>

enum { BASE_SECONDS = 20, FRAMES = 2000 };
/* All memory is read again and again, however short the frame is. */
static const double SECONDS_PER_OBJECT = 2e-3, SECONDS_PER_BYTE = 1e-7;

static unsigned time_limit(const thneed_model *model, double frame_seconds)
{
    double seconds = BASE_SECONDS + frame_seconds * FRAMES;
    EACH (allocation, model->allocations)
        seconds += SECONDS_PER_OBJECT + SECONDS_PER_BYTE * (double)allocation->size;
    return (unsigned)seconds;
}

thneed_status observe_usage_guarded(struct arena *arena, struct subject subject,
                                    const struct verification *verification, bool *is_poisoning,
                                    struct notes *notes, struct usage *usage)
{
    *is_poisoning = true;
    alarm(time_limit(&subject.assembly->model, verification->frame_seconds));
    /* A driver's dying words would only alarm the user. */
    int saved_stderr = dup(STDERR_FILENO), null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDERR_FILENO);
    close(null);
    thneed_status status = observe_usage(arena, subject, verification, true, notes, usage);
    alarm(0);
    if (saved_stderr >= 0) {
        dup2(saved_stderr, STDERR_FILENO);
        close(saved_stderr);
    }
    *is_poisoning = status != THNEED_OK;
    return status;
}
