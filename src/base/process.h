/* Starting a child process and learning how it ended. All supervision goes through here. */
#pragma once

#include <stdbool.h>

struct process_options {
    double timeout;   /* seconds after which it is killed; 0 for never */
    bool may_crash;   /* that is no news, so it leaves no core file */
    bool may_outlive; /* else it is killed when its parent ends */
};

struct process {
    int id;
    int error; /* why there is none */
    double deadline;
};

struct process_end {
    enum { PROCESS_EXITED, PROCESS_SIGNALLED, PROCESS_TIMED_OUT, PROCESS_NOT_STARTED } kind;
    int code; /* its exit status, the signal, or errno */
};

/* Gives the exit status. It sees the parent's memory as it was at the start. No exit handlers follow. */
typedef int process_body(const void *data);

/* SIGCHLD must not be ignored. */
struct process process_start(process_body *body, const void *data, struct process_options options);
struct process_end process_wait(struct process process);

static inline struct process_end process_run(process_body *body, const void *data,
                                             struct process_options options)
{
    return process_wait(process_start(body, data, options));
}
