#include "base/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* In one write, since a captured app may be printing too. */
void report(const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "thneed: %s\n", make_printable(line));
}

void exit_out_of_memory(void)
{
    report("out of host memory, so nothing is written");
    _exit(EXIT_FAILURE);
}
