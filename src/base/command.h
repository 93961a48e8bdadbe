/* Running another program for what it prints. The arena must not give NULL. */
#pragma once

#include "base/arena.h"
#include "base/process.h"

struct command_result {
    struct process_end end;
    struct bytes output, errors; /* each followed by a NUL */
};

/* Without a timeout, it gets a minute of CPU time. */
struct command_result command_try(struct arena *arena, word_list words, struct bytes input, double timeout);
/* The message of a failure is the first error that it has printed. Fails with THNEED_ERROR_IO unless the
 * program ran to its end. */
THNEED_CHECKED thneed_status command_run(struct arena *arena, word_list words, struct bytes input,
                                         struct bytes *output);
/* A path from the folder of the running program. */
const char *beside_program(struct arena *arena, const char *path);
