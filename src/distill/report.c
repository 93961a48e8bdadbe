#include "distill/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* In one write, since the app may be printing too. */
void report(const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "thneed: %s\n", line);
}

void report_failure(void)
{
    report("no model written: %s", thneed_last_error());
}

void exit_out_of_memory(void)
{
    report("no model written: out of host memory");
    _exit(EXIT_FAILURE);
}
