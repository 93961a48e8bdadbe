/* Races in child processes. */
#pragma once

#include "optimize/optimizer.h"

/* In a child. Replies with a timing for each contestant. */
THNEED_CHECKED thneed_status reply_with_race(struct arena *arena, contestant_runner *run, void *data,
                                             size_t count, double seconds, FILE *reply);
