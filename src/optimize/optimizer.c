#include "optimize/optimizer.h"

#include "base/clock.h"

#include <stdarg.h>

static const double BUILD_PATIENCE = 5;

static void tell(const struct optimizer *optimizer, const char *format, va_list arguments)
{
    char line[1024];
    vsnprintf(line, sizeof line, format, arguments);
    optimizer->options->tell(make_printable(line));
}

void note(const struct optimizer *optimizer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(optimizer, format, arguments);
    va_end(arguments);
}

void explain(const struct optimizer *optimizer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (optimizer->options->is_verbose)
        tell(optimizer, arena_format(optimizer->arena, "%s: %s", optimizer->step, format), arguments);
    va_end(arguments);
}

void show_progress(const struct optimizer *optimizer, size_t done, size_t total)
{
    optimizer->options->show_progress(optimizer->step, done, total);
}

bool has_time(const struct optimizer *optimizer)
{
    return clock_seconds() < optimizer->deadline;
}

double patience_for(const struct optimizer *optimizer, const thneed_model *model)
{
    double seconds = optimizer->patience;
    EACH (program, model->programs)
        seconds += program_find_binary(program, optimizer->target) ? 0 : BUILD_PATIENCE;
    return seconds;
}
