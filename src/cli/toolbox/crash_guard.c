/* Not a signal handler, which cannot run on a driver's thread whose stack has overflowed. */
#include "cli/toolbox/crash_guard.h"

#include "base/process.h"
#include "base/messages.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct call {
    int (*run)(int count, char **words);
    int count;
    char **words;
};

static int make_call(const void *data)
{
    const struct call *call = data;
    exit(call->run(call->count, call->words));
}

int run_guarded(const char *name, int (*run)(int count, char **words), int count, char **words)
{
    struct process_end end =
        process_run(make_call, &(struct call){run, count, words}, (struct process_options){0});
    if (end.kind == PROCESS_NOT_STARTED) /* the work can do without a guard */
        return run(count, words);
    /* Exit handlers have run in the child. */
    if (end.kind == PROCESS_EXITED)
        _Exit(end.code);
    if (end.code == SIGPIPE) /* the reader has seen enough, as head does */
        raise(SIGPIPE);
    progress_show_step(NULL, 0, 0);
    fprintf(stderr, "thneed %s: %s: %s\n", name,
            end.code == SIGKILL ? "it was ended, perhaps for lack of memory"
                                : "it crashes, most likely in a kernel or the driver",
            strsignal(end.code));
    _Exit(EXIT_FAILURE);
}
