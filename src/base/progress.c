#include "base/messages.h"

#include "base/clock.h"

#include <stdio.h>
#include <unistd.h>

static const double FIRST_DELAY = 0.5, INTERVAL = 0.1;

struct progress progress_start(const char *noun, size_t total)
{
    return (struct progress){noun, total, clock_seconds(), 0, isatty(STDERR_FILENO)};
}

void progress_update(struct progress *progress, size_t done)
{
    if (!progress->enabled)
        return;
    double elapsed = clock_seconds() - progress->started;
    if (elapsed < FIRST_DELAY || elapsed - progress->shown < INTERVAL || done == 0)
        return;
    progress->shown = elapsed;
    if (progress->total)
        fprintf(stderr, "\r%zu of %zu %s, %.0f s left\033[K", done, progress->total, progress->noun,
                elapsed / (double)done * (double)(progress->total - done));
    else
        fprintf(stderr, "\r%zu %s\033[K", done, progress->noun);
}

void progress_finish(struct progress *progress)
{
    if (progress->shown > 0)
        fputs("\r\033[K", stderr);
    progress->shown = 0;
}

void progress_show_step(const char *step, size_t done, size_t total)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, total ? "\r%s, %zu of %zu\033[K" : "\r%s\033[K", step ? step : "", done, total);
}
