/* What the search asks of a pass, and what the pass answers. */
#pragma once

#include "optimize/core/optimizer.h"

/* Consecutive launches. */
struct sequence {
    size_t first, count; /* commands */
};
typedef LIST(struct sequence) sequence_list;

struct request {
    const struct optimizer *optimizer;
    struct analyzed_model *analyzed; /* takes the programs and the memory that the proposal needs */
    const bool *is_constant;         /* for each allocation that it had at first */
    struct sequence sequence;
    size_t variant;
    bool is_retry;       /* this variant has given other bytes */
    struct arena *arena; /* lasts as long as the proposal */
};

struct proposal {
    struct launch launch;
    struct effect effect;
};

static inline const struct launch *requested_launch(const struct request *request, size_t place)
{
    return &request->analyzed->model.commands.items[request->sequence.first + place].launch;
}

static inline const struct effect *requested_effect(const struct request *request, size_t place)
{
    return &request->analyzed->effects.items[request->sequence.first + place];
}

/* A sequence of one for each launch whose work-items are independent. */
sequence_list independent_launches(struct arena *arena, const struct analyzed_model *analyzed);
/* Whether the two launches run in the same frames and stage, with the same work-items. */
bool have_same_items(const struct command *a, const struct command *b);
/* Whether the user has given a view of this launch another type than in one of the launches from first on.
 * One launch could not keep both. */
bool states_other_type(const struct command *first, const struct command *next);

/* The work-items of the sequence that must stay: all, unless they are independent. */
void needed_extent(const struct request *request, size_t extent[3]);
