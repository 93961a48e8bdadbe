/* What the commands tell the user, on stderr. Not for the library, which never prints. */
#pragma once

#include "base/error.h"

extern const char *program_name;

/* A line that begins with the program's name. */
void report(const char *format, ...) PRINTF_LIKE(1);
/* The same, for a session's log. */
thneed_log_callback report_log;
/* For arenas. */
_Noreturn void exit_out_of_memory(void);

/* On a terminal, one line shows the progress. A report takes its place. A step without parts has no total. */
void progress_show_step(const char *step, size_t done, size_t total);
void progress_clear(void);

/* A count that shows only if the work turns out to be long. */
struct progress {
    const char *noun;
    size_t total; /* 0 if unknown */
    double started, shown;
};

struct progress progress_start(const char *noun, size_t total);
void progress_update(struct progress *progress, size_t done);
