#include "compile/workers.h"
#include "base/cores.h"
#include "base/messages.h"
#include "base/process.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_WORKERS = 64, TIMEOUT = 600 };

static struct jobs jobs;
static struct counts {
    atomic_size_t started, done;
} * counts;

void *allocate_shared(size_t size)
{
    void *shared = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        exit_out_of_memory();
    return shared;
}

static int run_job(const void *job)
{
    jobs.run(*(const size_t *)job);
    return EXIT_SUCCESS;
}

static int work(const void *unused)
{
    (void)unused;
    for (size_t job; (job = counts->started++) < jobs.count;) {
        struct process_end end =
            process_run(run_job, &job, (struct process_options){TIMEOUT, .may_crash = true});
        if (end.kind != PROCESS_EXITED || end.code != EXIT_SUCCESS)
            jobs.on_crash(job);
        progress_show_step(jobs.title, ++counts->done, jobs.count);
    }
    return EXIT_SUCCESS;
}

void run_jobs(struct jobs given)
{
    struct process workers[MAX_WORKERS];
    size_t count = min_size(min_size(count_cores(), MAX_WORKERS), given.count);
    jobs = given;
    counts = allocate_shared(sizeof *counts);
    progress_show_step(jobs.title, 0, jobs.count);
    for (size_t i = 0; i < count; i++)
        workers[i] = process_start(work, NULL, (struct process_options){0});
    for (size_t i = 0; i < count; i++)
        process_wait(workers[i]);
}
