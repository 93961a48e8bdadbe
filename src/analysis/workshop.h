/* A folder in which thneed-compiler works on one model. It goes away however this process ends. The arena
 * must not give NULL. */
#pragma once

#include "base/temporary.h"
#include "graph/model.h"

struct workshop {
    struct arena *arena;
    const char *compiler;
    struct temporary_folder folder;
    double timeout; /* for each answer; 0 for none */
};

/* Starts as zeros, and is to be closed whatever comes of this. */
THNEED_CHECKED thneed_status workshop_open(struct arena *arena, const thneed_model *model,
                                           struct workshop *workshop);
/* The compiler reports its progress and its problems itself. */
THNEED_CHECKED thneed_status workshop_ask(const struct workshop *workshop, struct code_request request);
THNEED_CHECKED thneed_status workshop_take(const struct workshop *workshop, const char *name,
                                           struct bytes *contents);
const char *workshop_path(const struct workshop *workshop, const char *name);
void workshop_close(struct workshop *workshop);
