/* A model together with what is known of each of its commands. Edits keep the two in step. */
#pragma once

#include "analysis/effects/effect.h"

struct analyzed_model {
    thneed_model model;
    LIST(struct effect) effects; /* one for each command */
};

/* What the command adds to an average frame. */
static inline double seconds_per_frame(const struct analyzed_model *analyzed, size_t command)
{
    return analyzed->effects.items[command].seconds /
           (double)(analyzed->model.commands.items[command].phase ? analyzed->model.phase_count : 1);
}

/* As model_copy and model_tidy. Span sets are shared too. */
struct analyzed_model analyzed_copy(struct arena *arena, const struct analyzed_model *analyzed);
void analyzed_tidy(struct arena *arena, struct analyzed_model *analyzed);
/* Removes each command i for which is_dropped[i] is set, and its effect. */
void analyzed_drop_commands(struct analyzed_model *analyzed, const bool *is_dropped);
/* For each allocation, whether it keeps its first bytes: it does not rotate, and no command may write it. */
bool *find_constant_allocations(struct arena *arena, const struct analyzed_model *analyzed);
