/* How a long job tells its user what it is doing. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct reporter {
    void (*tell)(const char *line); /* may be NULL */
    /* A step's total is 0 if it has no parts. */
    void (*show_progress)(const char *step, size_t done, size_t total);
    bool is_verbose;
    const char *step;
};

void reporter_begin(struct reporter *reporter, const char *step);
void reporter_progress(const struct reporter *reporter, size_t done, size_t total);
void note(const struct reporter *reporter, const char *format, ...) PRINTF_LIKE(2);
/* Only if it is verbose, and after the step's name: why something was left alone or dropped. */
void explain(const struct reporter *reporter, const char *format, ...) PRINTF_LIKE(2);
