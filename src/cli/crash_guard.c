/* Not a signal handler, which cannot run on a driver's thread whose stack has overflowed. */
#include "cli/crash_guard.h"

#include "cli/progress.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void guard_against_crashes(const char *subcommand)
{
    pid_t guard = getpid(), worker = fork();
    if (worker < 0) /* the work can do without a guard */
        return;
    if (worker == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != guard)
            _exit(EXIT_FAILURE);
        return;
    }
    int status;
    if (waitpid(worker, &status, 0) < 0)
        _exit(EXIT_FAILURE);
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGPIPE) /* the reader has seen enough, as head does */
        raise(SIGPIPE);
    progress_show_step(NULL, 0, 0);
    fprintf(stderr, "thneed %s: %s: %s\n", subcommand,
            WTERMSIG(status) == SIGKILL ? "it was ended, perhaps for lack of memory"
                                        : "it crashes, most likely in a kernel or the driver",
            strsignal(WTERMSIG(status)));
    _exit(EXIT_FAILURE);
}
