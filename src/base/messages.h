/* What the toolbox tells the user, on stderr. Not for the library, which never prints. */
#pragma once

#include "base/error.h"

void report(const char *format, ...) PRINTF_LIKE(1);
/* For arenas. */
_Noreturn void exit_out_of_memory(void);
