/* The search that the passes on kernels share. Runs of launches that are alike form a site. For each site,
 * the most expensive first, a pass proposes one launch to take the run's place. It is run beside the original
 * on memory from real frames, and the fastest with the same bytes takes the place of all the site's runs. */
#pragma once

#include "kernel/emit_cl/signature.h"
#include "optimize/optimizer.h"

struct run {
    size_t first, count; /* commands */
};
typedef LIST(struct run) run_list;

struct request {
    struct optimizer *optimizer;
    struct version *version; /* takes the programs and the memory that the proposal needs */
    const bool *is_constant; /* for each allocation that it had at first */
    struct run run;
    size_t variant;
    bool is_retry;       /* this variant has given other bytes */
    struct arena *arena; /* lasts as long as the proposal */
};

struct proposal {
    struct launch launch;
    struct effect effect;
};

struct search {
    run_list runs; /* that do not overlap */
    size_t variant_count;
    bool (*propose)(const struct request *request, struct proposal *proposal);
    bool is_asked_for; /* by the user: every site is tried, and a failure is a warning */
};

/* Gives the number of runs that it has replaced. */
size_t search_sites(struct optimizer *optimizer, struct version *version, const struct search *search);

/* For proposals: */

static inline const struct launch *requested_launch(const struct request *request, size_t place)
{
    return &request->version->model.commands.items[request->run.first + place].launch;
}

static inline const struct effect *requested_effect(const struct request *request, size_t place)
{
    return &request->version->effects.items[request->run.first + place];
}

/* A run of one for each launch whose work-items are independent. */
run_list independent_launches(struct arena *arena, const struct version *version);
/* Whether the two launches run in the same frames and stage, with the same work-items. */
bool have_same_items(const struct command *a, const struct command *b);
/* Whether the user has given a view of this launch another type than in one of the launches from first on.
 * One launch could not keep both. */
bool states_other_type(const struct command *first, const struct command *next);
/* The work-items of the run that must stay: all, unless they are independent. */
void needed_extent(const struct request *request, size_t extent[3]);
/* Built in one step, or with linked_like compiled and then linked with that program's options. */
size_t add_program(const struct request *request, const char *source, const char *options,
                   const struct program *linked_like);
/* With the run's effect, and a local size that is a good first guess. */
struct proposal propose_generated(const struct request *request, struct generated generated,
                                  const char *options);
/* For a kernel that is written again: the options of the original that still apply. At first none that
 * relaxes arithmetic, since the values already show what the compiler made of those. */
const char *regenerated_options(const struct request *request);
