#include "base/messages.h"

#include <stdlib.h>
#include <unistd.h>

const char *program_name = "thneed";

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
