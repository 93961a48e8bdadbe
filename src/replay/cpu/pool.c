#include "replay/cpu/pool.h"

#include "base/cores.h"
#include "replay/core/host_memory.h"

#include <fenv.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each thread has its own share of every routine, so that what it wrote is still in its cache for the next.
 * It then helps the others, which makes up for a slow one. The spins take about a tenth of a millisecond. */
enum { PARTS_PER_THREAD = 8, SPINS = 4000, MAX_THREADS = 1024, CACHE_LINE = 64 };

/* A count that threads wait on. */
struct signal {
    _Alignas(CACHE_LINE) atomic_int value;
    atomic_int sleepers;
};

struct worker {
    struct signal unclaimed; /* of its parts; negative once it is to end */
    _Alignas(CACHE_LINE) struct pool *pool;
    pthread_t thread;
    struct mapping scratch;
};

struct pool {
    struct signal unfinished;
    _Alignas(CACHE_LINE) const struct routine *routine;
    const struct routine_call *call;
    size_t share, part_count;
    _Alignas(CACHE_LINE) size_t worker_count; /* the first worker is the caller */
    struct worker workers[];
};

static void await_change(struct signal *signal, int seen)
{
    for (int spin = 0; spin < SPINS; spin++) {
        if (atomic_load_explicit(&signal->value, memory_order_relaxed) != seen)
            return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#endif
    }
    signal->sleepers++;
    syscall(SYS_futex, &signal->value, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
    signal->sleepers--;
}

static void wake(struct signal *signal)
{
    if (signal->sleepers)
        syscall(SYS_futex, &signal->value, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* The pool's fields stand still while a claimed part is unfinished. */
static void run_parts(struct worker *worker, size_t worker_count)
{
    struct pool *pool = worker->pool;
    int done = 0;
    for (size_t i = 0; i < worker_count; i++) {
        size_t owner = ((size_t)(worker - pool->workers) + i) % worker_count;
        atomic_int *unclaimed = &pool->workers[owner].unclaimed.value;
        for (int left = *unclaimed; left > 0; left = *unclaimed)
            if (atomic_compare_exchange_weak(unclaimed, &left, left - 1)) {
                pool->routine->run(pool->call, (owner + 1) * pool->share - (size_t)left, pool->part_count,
                                   worker->scratch.bytes);
                done++;
            }
    }
    if (done && atomic_fetch_sub(&pool->unfinished.value, done) == done)
        wake(&pool->unfinished);
}

static void *work(void *data)
{
    struct worker *worker = data;
    fesetenv(FE_DFL_ENV);
    for (int left; (left = worker->unclaimed.value) >= 0;)
        if (left)
            run_parts(worker, worker->pool->worker_count);
        else
            await_change(&worker->unclaimed, 0);
    return NULL;
}

/* The caller may round otherwise, or flush denormals. */
void pool_run(struct pool *pool, const struct routine *routine, const struct routine_call *call)
{
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    size_t threads = min_size(routine->most_parts, pool->worker_count);
    if (threads <= 1) {
        routine->run(call, 0, 1, pool->workers->scratch.bytes);
    } else {
        pool->routine = routine;
        pool->call = call;
        pool->share = min_size(routine->most_parts / threads, PARTS_PER_THREAD);
        pool->part_count = threads * pool->share;
        pool->unfinished.value = (int)pool->part_count;
        for (size_t i = threads; i-- > 0;) {
            pool->workers[i].unclaimed.value = (int)pool->share;
            wake(&pool->workers[i].unclaimed);
        }
        run_parts(pool->workers, threads);
        for (int left; (left = pool->unfinished.value) > 0;)
            await_change(&pool->unfinished, left);
    }
    fesetenv(&callers);
}

/* It takes no signals, which are the app's. */
static int start_thread(struct worker *worker)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&worker->thread, NULL, work, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

thneed_status pool_create(size_t thread_count, size_t scratch_size, struct pool **made)
{

    if (thread_count > MAX_THREADS)
        return FAIL(THNEED_ERROR_USAGE, "%zu threads are too many, expected at most %d", thread_count,
                    MAX_THREADS);
    if (!thread_count)
        thread_count = count_cores();
    size_t size = round_up(sizeof **made + thread_count * sizeof(struct worker), CACHE_LINE);
    struct pool *pool = *made = aligned_alloc(CACHE_LINE, size);
    if (!pool)
        return FAIL_MEMORY();
    memset(pool, 0, size);
    for (; pool->worker_count < thread_count; pool->worker_count++) {
        struct worker *worker = &pool->workers[pool->worker_count];
        worker->pool = pool;
        TRY(mapping_create(scratch_size, &worker->scratch));
        int error = pool->worker_count ? start_thread(worker) : 0;
        if (error) {
            mapping_destroy(&worker->scratch);
            return FAIL(THNEED_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
        }
    }
    return THNEED_OK;
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    for (size_t i = 0; i < pool->worker_count; i++) {
        pool->workers[i].unclaimed.value = -1;
        wake(&pool->workers[i].unclaimed);
        if (i > 0)
            pthread_join(pool->workers[i].thread, NULL);
        mapping_destroy(&pool->workers[i].scratch);
    }
    free(pool);
}
