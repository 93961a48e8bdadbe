/* Prints the multiply-adds of floats that all of this process's cores do in a second, as GFLOP/s. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
enum { VECTOR_SIZE = 64, SUMS = 16 };
#elif defined(__AVX2__)
enum { VECTOR_SIZE = 32, SUMS = 12 };
#else
enum { VECTOR_SIZE = 16, SUMS = 24 };
#endif
enum { STEPS = 20000000, MAX_THREADS = 1024 };
typedef float vector __attribute__((vector_size(VECTOR_SIZE)));

static volatile float seed = 0.5F;

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void *measure(void *result)
{
    vector sums[SUMS], factor = (vector){0} + seed;
    for (int i = 0; i < SUMS; i++)
        sums[i] = factor + seed * (float)i;
    double start = seconds();
    for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 24
        for (int i = 0; i < SUMS; i++)
            sums[i] = sums[i] * factor + factor;
    volatile float kept = 0;
#pragma GCC unroll 24
    for (int i = 0; i < SUMS; i++)
        kept += sums[i][0];
    *(double *)result = 2.0 * STEPS * SUMS * VECTOR_SIZE / sizeof kept / (seconds() - start) / 1e9;
    return NULL;
}

int main(void)
{
    static pthread_t threads[MAX_THREADS];
    static double rates[MAX_THREADS];
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, measure, &rates[i]) != 0)
            return 1;
    double total = 0;
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        total += rates[i];
    }
    printf("%.1f\n", total);
    return 0;
}
