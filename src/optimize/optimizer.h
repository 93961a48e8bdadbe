/* What the passes share. */
#pragma once

#include "analysis/version.h"
#include "base/table.h"
#include "kernel/import/clang.h"
#include "optimize/optimize.h"
#include "trial/child.h"
#include "trial/race.h"

struct own_kernel {
    const char *name, *source;
};

struct optimizer {
    struct arena *arena; /* ends the process when it is exhausted */
    const struct optimize_options *options;
    const char *device; /* for isolate */
    size_t target;      /* this device, in every version's targets */
    size_t compute_units, max_group_size;
    double frame_seconds; /* of the latest version that was kept */
    double patience;      /* seconds after which a child that builds a model and runs some frames has hung */
    double deadline;      /* for the present pass, by clock_seconds */
    const char *step;
    size_t processors; /* how many children may compile at once */
    bool is_cpu;

    struct reference *reference;
    const char *clang_macros;
    struct clang_cache clang_cache;
    LIST(const struct kernel *) kernels; /* NULL for one that cannot be read */
    struct table kernel_by_key;
    LIST(struct own_kernel) own_kernels;
};

void note(const struct optimizer *optimizer, const char *format, ...) PRINTF_LIKE(2);
void show_progress(const struct optimizer *optimizer, size_t done, size_t total);
bool has_time(const struct optimizer *optimizer);
/* With time for the programs that have no binary yet. */
double patience_for(const struct optimizer *optimizer, const thneed_model *model);

/* A line for --verbose: why something was left alone or dropped. */
void explain(const struct optimizer *optimizer, const char *format, ...) PRINTF_LIKE(2);

/* A pass edits a copy of the latest version and keeps its effects true. It gives the number of things that it
 * changed. The caller tidies and validates the copy, checks its results, and keeps it if it has gained. */
typedef size_t pass_function(struct optimizer *optimizer, struct version *version);

pass_function swap_kernels, drop_dead_commands, fold_constants, merge_launches, fuse_launches, widen_launches,
    bake_scalars, search_local_sizes, plan_memory, choose_way_to_submit;

/* Fills in the effects of the launches, the most expensive first. */
void survey_launches(struct optimizer *optimizer, struct version *version);
/* Takes this driver's binaries for the programs that lack one. */
THNEED_CHECKED thneed_status complete_binaries(struct optimizer *optimizer, thneed_model *model);

/* Marks the allocations that are proven constant as read-only, so that sessions share them. */
void mark_constants(struct arena *arena, struct version *version);
/* The most bytes of scratch that hold a value which will still be used, at any moment of a frame. */
size_t peak_live_bytes(struct arena *arena, const struct version *version);

/* Races whole frames of the models in interleaved rounds. Gives each one's time, and its ratio to the
 * first's. */
THNEED_CHECKED thneed_status race_models(struct optimizer *optimizer, const thneed_model *const *models,
                                         size_t count, struct timing *timings);
