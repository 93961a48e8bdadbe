/* What a command is doing, shown whenever it has been silent for a moment: in one line on a terminal, and
 * every few seconds in a log. Any of its processes may say what that is. THNEED_PROGRESS=0 shows nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* In the first process, which shows it from a thread of its own. */
void progress_begin(const char *name, bool shows_in_logs);
/* In a program that such a process has started. */
void progress_join(void);
void progress_end(void);

/* A step without parts has no total. */
void progress_show_step(const char *step, size_t done, size_t total);
/* Makes room for a message. */
void progress_clear(void);

/* A count, with the time that is left. */
struct progress {
    const char *noun;
    size_t total; /* 0 if unknown */
    double started, shown;
};

struct progress progress_start(const char *noun, size_t total);
void progress_update(struct progress *progress, size_t done);
