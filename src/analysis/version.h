/* A version of the model on its way through the passes, with what is proven of each command. */
#pragma once

#include "base/spans.h"
#include "graph/model.h"

/* What a command does to one view, for every input. Bytes count from the view's start. */
struct footprint {
    size_t view;
    span_set reads;      /* may read, possibly before it writes them */
    span_set writes;     /* may write */
    span_set overwrites; /* always writes: a part of writes */
    /* Equal where the same work-items touch the same bytes of the allocation, each byte by one item. Else 0.
     */
    uint64_t readers, writers;
    bool strays; /* it may touch bytes outside the view, so the view must keep its neighbours and its size */
};

struct effect {
    LIST(struct footprint) footprints; /* one for each view that the command names */
    bool is_pinned; /* it prints, or uses its program's variables: it must run in every frame, in its turn */

    /* Only for launches */
    bool is_traced;      /* else all that it is given counts as touched */
    bool is_independent; /* no work-item touches what another writes, and they do not cooperate */
    size_t active[3];    /* on each axis, work-items from here on write nothing */
    bool is_fragile;     /* with constants in it, its kernel may round differently */
    bool is_specialized; /* its program was made for this launch */
    double seconds;
};

struct version {
    thneed_model model;
    LIST(struct effect) effects; /* one for each command */
};

/* What the command adds to an average frame. */
static inline double version_seconds(const struct version *version, size_t command)
{
    return version->effects.items[command].seconds /
           (double)(version->model.commands.items[command].phase ? version->model.phase_count : 1);
}

/* Shares only what never changes: bytes, text and span sets. */
struct version version_copy(struct arena *arena, const struct version *version);
/* Removes each command i for which is_dropped[i] is set, and its effect. */
void version_drop_commands(struct version *version, const bool *is_dropped);
/* Removes the programs, views, allocations and rotations that no command needs, and renumbers the rest in
 * their order. Allocations with state stay. */
void version_tidy(struct arena *arena, struct version *version);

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
/* For each allocation, whether it keeps its first bytes: it does not rotate, and no command may write it. */
bool *find_constant_allocations(struct arena *arena, const struct version *version);
/* The bytes from one pixel, row and slice to the next, as footprints count them. */
void image_pitches(const struct image_layout *image, size_t pitches[3]);
