#include "replay/core/session.h"

void write_log(const thneed_session_options *options, const char *format, ...)
{
    if (!options || !options->log)
        return;
    char line[1024];
    FORMAT_INTO(line, format);
    options->log(options->log_data, make_printable(line));
}
