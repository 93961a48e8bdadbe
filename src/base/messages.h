/* What the commands tell the user, on stderr. Not for the library, which never prints. */
#pragma once

#include "base/error.h"
#include "base/progress.h"

extern const char *program_name;

/* A line that begins with the program's name. */
void report(const char *format, ...) PRINTF_LIKE(1);
/* The same, for a session's log. */
thneed_log_callback report_log;
/* For arenas. */
_Noreturn void exit_out_of_memory(void);
