#include "analysis/launches/launches.h"

void reporter_begin(struct reporter *reporter, const char *step)
{
    reporter->step = step;
    reporter_progress(reporter, 0, 0);
}

void reporter_progress(const struct reporter *reporter, size_t done, size_t total)
{
    progress_show_step(reporter->step, done, total);
}

void explain(const struct reporter *reporter, const char *format, ...)
{
    char line[1024];
    FORMAT_INTO(line, format);
    if (reporter->is_verbose)
        report("%s: %s", reporter->step, line);
}
