#include "base/messages.h"

#include "base/clock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static const double FIRST_DELAY = 0.5, INTERVAL = 0.1;

const char *program_name = "thneed";
static atomic_bool shows_progress;

/* In one write, since a captured app may be printing too. */
void report(const char *format, ...)
{
    char line[2048];
    FORMAT_INTO(line, format);
    progress_clear();
    fprintf(stderr, "%s: %s\n", program_name, make_printable(line));
}

void report_log(void *unused, const char *message)
{
    (void)unused;
    report("%s", message);
}

void exit_out_of_memory(void)
{
    report("out of host memory, so nothing is written");
    _exit(EXIT_FAILURE);
}

void progress_show_step(const char *step, size_t done, size_t total)
{
    shows_progress = isatty(STDERR_FILENO);
    if (atomic_load(&shows_progress))
        fprintf(stderr, total ? "\r%s, %zu of %zu\033[K" : "\r%s\033[K", step, done, total);
}

void progress_clear(void)
{
    if (atomic_exchange(&shows_progress, false))
        fputs("\r\033[K", stderr);
}

struct progress progress_start(const char *noun, size_t total)
{
    return (struct progress){noun, total, .started = clock_seconds()};
}

void progress_update(struct progress *progress, size_t done)
{
    double elapsed = clock_seconds() - progress->started;
    if (elapsed < FIRST_DELAY || elapsed - progress->shown < INTERVAL || done == 0)
        return;
    progress->shown = elapsed;
    char line[128];
    if (progress->total)
        snprintf(line, sizeof line, "%zu of %zu %s, %.0f s left", done, progress->total, progress->noun,
                 elapsed / (double)done * (double)(progress->total - done));
    else
        snprintf(line, sizeof line, "%zu %s", done, progress->noun);
    progress_show_step(line, 0, 0);
}
