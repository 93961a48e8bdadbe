#include "replay/core/session.h"

#include <stdarg.h>
#include <stdio.h>

void write_log(const thneed_session_options *options, const char *format, ...)
{
    if (!options || !options->log)
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    options->log(options->log_data, make_printable(line));
}
