/* Poison in place of an index or a loop count can crash or hang a kernel, and on a CPU device its process. So
 * the work is done in a child, and done again without the experiment that ended it. */
#include "base/messages.h"
#include "base/process.h"
#include "distill/worker.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Set while the work is under way. A driver's compiler may call exit on a fatal error. */
static const struct worker *busy_worker;

static void report_early_exit(void)
{
    if (busy_worker && !busy_worker->board->experiment && !busy_worker->board->outcome.written)
        report("no model written: the driver ended the process that replays the app's commands");
}

static int be_worker(const void *data)
{
    const struct worker *worker = busy_worker = data;
    atexit(report_early_exit);
    thneed_status status = work(worker);
    busy_worker = NULL;
    if (status != THNEED_OK && !worker->board->experiment)
        report("no model written: %s", thneed_last_error());
    exit(status == THNEED_OK ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void supervise(const struct worker *worker)
{
    struct progress_board *board = worker->board;
    *board = (struct progress_board){.outcome.needs_journal = true};
    struct process_end end = process_run(be_worker, worker, (struct process_options){.may_crash = true});
    if (end.kind == PROCESS_NOT_STARTED)
        report("no model written: cannot start a process: %s", strerror(end.code));
    if (end.kind == PROCESS_SIGNALLED && !board->experiment && !board->outcome.written)
        report("no model written: replaying the app's commands ended in a signal: %s", strsignal(end.code));
}

struct distill_outcome distill(const struct distill_options *options)
{
    signal(SIGXFSZ, SIG_IGN);
    struct progress_board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        exit_out_of_memory();
    struct worker worker = {options, board, 0};
    for (supervise(&worker); board->experiment; supervise(&worker))
        worker.banned |= board->experiment;
    struct distill_outcome outcome = board->outcome;
    munmap(board, sizeof *board);
    return outcome;
}
