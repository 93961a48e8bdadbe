/* Reading a command line. Each option is written once, for both the parser and --help. */
#pragma once

#include "base/arena.h"

enum { EXIT_USAGE = 2 };

static inline int failure_exit_status(void)
{
    return device_was_unknown ? EXIT_USAGE : 1;
}

/* One of the pointers is set, and tells what the option takes. */
struct flag {
    const char *spelling; /* "-o, --output FILE" or "--json" */
    const char *help;     /* NULL hides it */
    bool *is_set;
    const char **text;
    word_list *texts; /* it may be repeated */
    size_t *count;    /* a whole number from 1 */
    size_t *index;    /* a whole number from 0 */
    double *number;   /* not negative */
};

#define FLAGS(...) ((const struct flag[]){__VA_ARGS__, {0}})
#define DEVICE_OPTION "-d, --device DEVICE", "a device's number, or a part of its own or its platform's name"

struct usage {
    const char *form, *description; /* the first is what follows the command's name */
    const struct flag *flags;
    const char *example;
    const char *expected; /* for the error message: "MODEL and DATASET" */
    size_t min_operands, max_operands;
    bool stops_at_operand; /* what follows is another program's */
};

/* Gives the operands, with NULL after them. Ends the process after --help, and on a mistake. */
word_list read_command_line(struct arena *arena, const char *command, const struct usage *usage, int count,
                            char **words);
_Noreturn void fail_usage(const char *format, ...) PRINTF_LIKE(1);
