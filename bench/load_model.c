/* Loads a model, perhaps with a session, and prints the seconds that took and the peak RSS in bytes. */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <thneed.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Unlike ru_maxrss, this does not start at the parent's. */
static size_t peak_rss(void)
{
    static const char label[] = "VmHWM:";
    FILE *file = fopen("/proc/self/status", "r");
    char line[256];
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0) {
            (void)fclose(file);
            return 1024 * strtoul(line + strlen(label), NULL, 10);
        }
    errx(EXIT_FAILURE, "/proc/self/status has no %s", label);
}

int main(int argc, char **argv)
{
    bool has_session = argc == 3 && strcmp(argv[1], "session") == 0;
    if (argc != 3 || (!has_session && strcmp(argv[1], "model") != 0))
        errx(2, "usage: load_model model|session MODEL");
    thneed_model *model;
    thneed_session *session = NULL;
    double start = now();
    if (thneed_model_load(argv[2], &model) != THNEED_OK ||
        (has_session && thneed_session_create(model, NULL, &session) != THNEED_OK))
        errx(EXIT_FAILURE, "%s", thneed_last_error());
    double seconds = now() - start;
    printf("%f %zu\n", seconds, peak_rss());
    thneed_session_destroy(session);
    thneed_model_destroy(model);
    return EXIT_SUCCESS;
}
