#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[1024];

/* Names come from files and build logs from drivers: neither may break the line or steer a terminal. */
static void format_line(char *line, size_t size, const char *format, va_list arguments)
{
    vsnprintf(line, size, format, arguments);
    for (; *line; line++)
        if ((unsigned char)*line < ' ' || *line == 0x7f)
            *line = ' ';
}

void error_set(const char *format, ...)
{
    char line[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    format_line(line, sizeof line, format, arguments);
    va_end(arguments);
    memcpy(message, line, strlen(line) + 1);
}

void error_prefix(const char *format, ...)
{
    char context[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    format_line(context, sizeof context, format, arguments);
    va_end(arguments);
    error_set("%s: %s", context, message);
}

const char *thneed_last_error(void)
{
    return message;
}
