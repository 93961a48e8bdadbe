#pragma once

#include "base/error.h"

/* To the caller's callback, if there is one. options may be NULL. */
void write_log(const thneed_session_options *options, const char *format, ...) PRINTF_LIKE(2);
