/* What the distiller tells the user, on stderr. */
#pragma once

#include "base/error.h"

void report(const char *format, ...) PRINTF_LIKE(1);
/* "no model written", with the thread's last error. */
void report_failure(void);
/* For arenas. */
_Noreturn void exit_out_of_memory(void);
