/* The self-test. Whatever touches a driver runs as a command of its own, so that a crash or a hang is a
 * finding. The arena must not give NULL. */
#pragma once

#include "base/temporary.h"
#include "tools/doctor/apps.h"

struct examination {
    struct arena *arena;
    const char *device; /* or NULL */
    double deadline;
    FILE *log; /* gets each command, and what it has said */
    struct temporary_folder folder;
    const char *way_in; /* once a capture has shown it */
};

struct app_finding {
    enum { APP_PASSES, APP_UNSUITED, APP_FAILS } verdict;
    const char *reason;
    double app_frame, replay_frame, replay_start, capture; /* seconds */
};

/* Runs it, captures it, replays it on other frames, and times that. */
struct app_finding examine_app(struct examination *examination, const struct built_in_app *app);
/* What thneed prints when given these words, which end in NULL. */
THNEED_CHECKED thneed_status ask_toolbox(struct examination *examination, const char *const *words,
                                         const char **answer);

/* Lines about the machine, which need no driver. */
void describe_system(struct arena *arena, FILE *out);
/* The OpenCL library, whether it is a loader, and the drivers behind it. */
void describe_library(FILE *out);
