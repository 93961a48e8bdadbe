/* Loads a model, perhaps with a session, and prints its seconds, the peak RSS in bytes and its CPU seconds.
 */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <thneed.h>
#include <time.h>

#include "memory_figure.h"

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    bool has_session = argc == 3 && strcmp(argv[1], "session") == 0;
    if (argc != 3 || (!has_session && strcmp(argv[1], "model") != 0))
        errx(2, "usage: load_model model|session MODEL");
    thneed_model *model;
    thneed_session *session = NULL;
    double start = now(CLOCK_MONOTONIC), cpu_start = now(CLOCK_PROCESS_CPUTIME_ID);
    if (thneed_model_load(argv[2], &model) != THNEED_OK ||
        (has_session && thneed_session_create(model, NULL, &session) != THNEED_OK))
        errx(EXIT_FAILURE, "%s", thneed_last_error());
    double seconds = now(CLOCK_MONOTONIC) - start, cpu_seconds = now(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
    /* Unlike ru_maxrss, this does not start at the parent's. */
    printf("%f %zu %f\n", seconds, memory_figure("/proc/self/status", "VmHWM:"), cpu_seconds);
    thneed_session_destroy(session);
    thneed_model_destroy(model);
    return EXIT_SUCCESS;
}
