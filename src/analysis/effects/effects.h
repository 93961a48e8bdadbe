/* What commands do to memory, and whether that lets them change places. */
#pragma once

#include "base/spans.h"
#include "graph/model.h"

/* What a command does to one view, for every input. Bytes count from the view's start. */
struct footprint {
    size_t view;
    span_set reads;      /* may read, possibly before it writes them */
    span_set writes;     /* may write */
    span_set overwrites; /* always writes: a part of writes */
    /* Hashes of which work-item touches which byte of the allocation; 0 unless each byte has just one. */
    uint64_t readers, writers;
    /* It may touch bytes outside the view, so the view must keep its neighbours and its size. */
    bool is_out_of_bounds;
};

struct effect {
    LIST(struct footprint) footprints; /* one for each view that the command names */
    bool is_pinned; /* it prints, or uses its program's variables: it must run in every frame, in its turn */

    double seconds; /* of one run, as measured */

    /* Only for launches */
    bool is_final;       /* no pass would improve it, so it is not worth tracing */
    bool is_traced;      /* else all that it is given counts as touched */
    bool is_independent; /* no work-item touches what another writes, and they do not cooperate */
    size_t active[3];    /* on each axis, work-items from here on write nothing */
};

/* Exact for a transfer. For a launch, all that its arguments and their access flags allow. */
struct effect effect_from_arguments(struct arena *arena, const thneed_model *model,
                                    const struct command *command);
/* Of running one and then the other. Only the footprints and is_pinned are filled in. */
struct effect effect_in_sequence(struct arena *arena, const struct effect *first,
                                 const struct effect *second);
/* Whether the order of the two, within one frame, can matter. */
bool effects_conflict(struct arena *arena, const thneed_model *model, const struct effect *a,
                      const struct effect *b);
/* The same, for two launches of equal sizes, leaving out what stays within one work-item. */
bool effects_conflict_across_items(struct arena *arena, const thneed_model *model, const struct effect *a,
                                   const struct effect *b);
/* NULL if the command does not name the view. */
struct footprint *effect_footprint(const struct effect *effect, size_t view);

/* A model together with what is known of each of its commands. Edits keep the two in step. */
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
