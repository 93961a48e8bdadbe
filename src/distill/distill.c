/* The work is done in a child, and done again without a risky step if that ended it. */
#include "distill/distill.h"

#include "base/messages.h"
#include "base/process.h"
#include "distill/job.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Set while the work is under way. A driver's compiler may call exit on a fatal error. */
static const struct job *running_job;

/* After any advice of the message's own. */
static const char *advise(thneed_status status)
{
    static const char *const advice[] = {
        [THNEED_ERROR_USAGE] = ". Try thneed distill --help",
        [THNEED_ERROR_IO] = ". Try a THNEED_OUTPUT in a folder that can be written, and has room",
        [THNEED_ERROR_FORMAT] = ". Try capturing again, with a shim of this version",
        [THNEED_ERROR_UNSUPPORTED] = ". To see how the frames were read, try THNEED_DEBUG=1",
        [THNEED_ERROR_MEMORY] =
            ". Try thneed distill on the journal once the app has ended, or fewer THNEED_FRAMES",
        [THNEED_ERROR_DEVICE] = ". Try thneed doctor, which tests the driver"};
    return advice[status];
}

static void report_early_exit(void)
{
    if (running_job && !running_job->state->risk && !running_job->state->outcome.written)
        report("no model written: the driver ended the process that replays the app's commands. Try "
               "thneed doctor, which tests the driver");
}

static int be_worker(const void *data)
{
    const struct job *job = running_job = data;
    atexit(report_early_exit);
    thneed_status status = work(job);
    running_job = NULL;
    if (status != THNEED_OK && !job->state->risk && !job->state->has_told_why)
        report("no model written: %s%s", thneed_last_error(), advise(status));
    exit(status == THNEED_OK ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void supervise(const struct job *job)
{
    struct job_state *state = job->state;
    *state = (struct job_state){.outcome.needs_journal = true};
    struct process_end end = process_run(be_worker, job, (struct process_options){.may_crash = true});
    if (end.kind == PROCESS_NOT_STARTED)
        report("no model written: cannot start a process: %s. Try a higher ulimit -u", strerror(end.code));
    if (end.kind == PROCESS_SIGNALLED && !state->risk && !state->outcome.written)
        report("no model written: replaying the app's commands ended in a signal: %s. Try the app "
               "under Oclgrind, which finds kernels that leave their memory",
               strsignal(end.code));
}

struct distill_outcome distill(const struct distill_options *options)
{
    signal(SIGXFSZ, SIG_IGN);
    struct job_state *state =
        mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (state == MAP_FAILED)
        exit_out_of_memory();
    struct job job = {options, state, {0}};
    for (supervise(&job); state->risk; supervise(&job))
        job.is_barred[state->risk] = true;
    struct distill_outcome outcome = state->outcome;
    munmap(state, sizeof *state);
    return outcome;
}
