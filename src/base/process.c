#include "base/process.h"

#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const useconds_t POLL_MICROSECONDS = 2000;

struct process process_start(process_body *body, const void *data, struct process_options options)
{
    pid_t parent = getpid(), child = fork();
    if (child != 0)
        return (struct process){child, errno, options.timeout > 0 ? clock_seconds() + options.timeout : 0};
    if (!options.may_outlive) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent) /* it has ended already */
            _exit(EXIT_FAILURE);
    }
    if (options.may_crash)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    _exit(body(data));
}

struct process_end process_wait(struct process process)
{
    if (process.id < 0)
        return (struct process_end){PROCESS_NOT_STARTED, process.error};
    bool is_late = false;
    int status;
    for (pid_t ended;
         (ended = waitpid(process.id, &status, process.deadline > 0 && !is_late ? WNOHANG : 0)) <= 0;) {
        if (ended < 0 && errno != EINTR)
            return (struct process_end){PROCESS_EXITED, EXIT_FAILURE};
        if (ended < 0)
            continue;
        is_late = clock_seconds() > process.deadline;
        if (is_late)
            kill(process.id, SIGKILL);
        else
            usleep(POLL_MICROSECONDS);
    }
    if (is_late)
        return (struct process_end){PROCESS_TIMED_OUT, 0};
    return WIFSIGNALED(status) ? (struct process_end){PROCESS_SIGNALLED, WTERMSIG(status)}
                               : (struct process_end){PROCESS_EXITED, WEXITSTATUS(status)};
}
