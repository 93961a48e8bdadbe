#include "analysis/launches/launches.h"

#include <stdarg.h>
#include <stdio.h>

void reporter_begin(struct reporter *reporter, const char *step)
{
    reporter->step = step;
    reporter_progress(reporter, 0, 0);
}

void reporter_progress(const struct reporter *reporter, size_t done, size_t total)
{
    reporter->show_progress(reporter->step, done, total);
}

static void tell(const struct reporter *reporter, bool names_step, const char *format, va_list arguments)
{
    char line[1024];
    int start = names_step ? snprintf(line, sizeof line, "%.100s: ", reporter->step) : 0;
    vsnprintf(line + start, sizeof line - (size_t)start, format, arguments);
    if (reporter->tell)
        reporter->tell(make_printable(line));
}

void note(const struct reporter *reporter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(reporter, false, format, arguments);
    va_end(arguments);
}

void explain(const struct reporter *reporter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (reporter->is_verbose)
        tell(reporter, true, format, arguments);
    va_end(arguments);
}
