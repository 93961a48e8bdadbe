#include "analysis/launches/launches.h"
#include "base/clock.h"

#include <unistd.h>

void reporter_begin(struct reporter *reporter, const char *step)
{
    reporter->step = step;
    reporter_progress(reporter, 0, 0);
}

void reporter_progress(const struct reporter *reporter, size_t done, size_t total)
{
    char timed[128];
    snprintf(timed, sizeof timed, "%.0f s: %s", clock_seconds() - reporter->started, reporter->step);
    if (reporter->started && !total && !isatty(STDERR_FILENO))
        report("%s", timed);
    progress_show_step(reporter->started ? timed : reporter->step, done, total);
}

void explain(const struct reporter *reporter, const char *format, ...)
{
    char line[1024];
    FORMAT_INTO(line, format);
    if (reporter->is_verbose)
        report("%s: %s", reporter->step, line);
}
