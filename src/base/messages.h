/* What the toolbox tells the user, on stderr. Not for the library, which never prints. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

void report(const char *format, ...) PRINTF_LIKE(1);
/* For arenas. */
_Noreturn void exit_out_of_memory(void);

/* A progress line on stderr, for work that turns out to be long, and only on a terminal. */
struct progress {
    const char *noun;
    size_t total; /* 0 if unknown */
    double started, shown;
    bool enabled;
};

struct progress progress_start(const char *noun, size_t total);
void progress_update(struct progress *progress, size_t done);
void progress_finish(struct progress *progress);

/* For work in several steps, each with so many parts or none. NULL ends the line. */
void progress_show_step(const char *step, size_t done, size_t total);
