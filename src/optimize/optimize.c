/* The passes in their order, and the judgment of each. */
#include "base/clock.h"
#include "optimize/dataflow/bindings.h"
#include "optimize/passes/swap.h"
#include "optimize/runs/check.h"
#include "optimize/runs/intake.h"
#include "serialize/model/format.h"
#include "trial/launch_hashes.h"

#include <math.h>
#include <string.h>

static const struct pass {
    const char *name;
    pass_function *run;
    double share;   /* of the time that is left; 0 for one so quick that it always runs */
    bool has_raced; /* each of its changes has won a race of its own */
} passes[PASS_COUNT] = {
    {"kernels", swap_kernels, 0.6, true}, {"dead", drop_dead_commands, 0, false},
    {"fold", fold_constants, 0, false},   {"merge", merge_launches, 0.3, true},
    {"fuse", fuse_launches, 0.2, true},   {"widen", widen_launches, 0.8, true},
    {"bake", bake_scalars, 0.5, true},    {"local", search_local_sizes, 0.9, true},
    {"memory", plan_memory, 0, false},    {"submit", choose_way_to_submit, 1, true},
};

/* Of the budget, for the judgment of the last passes and of the file; and of the rest, for the survey. */
static const double FINISHING_SHARE = 0.1, SURVEY_SHARE = 0.5;

/* Where memory happens to lie makes two sessions of one model differ by some percent. */
static const double MAX_COST_OF_SIZE = 1.1;

static const char OUT_OF_TIME[] = "no time left";

const char *pass_name(size_t pass)
{
    return passes[pass].name;
}

static struct model_figures figures_of(const thneed_model *model, double seconds)
{
    return (struct model_figures){seconds, model_launch_number(model, model->commands.count),
                                  model_role_size(model, ROLE_SCRATCH), model_role_size(model, ROLE_WEIGHTS)};
}

static bool is_smaller(const thneed_model *new, const thneed_model *old)
{
    struct model_figures a = figures_of(new, 0), b = figures_of(old, 0);
    return new->commands.count < old->commands.count ||
           a.scratch_bytes + a.weights_bytes < b.scratch_bytes + b.weights_bytes;
}

static void begin_step(struct optimizer *optimizer, const char *name, double share, double end)
{
    double now = clock_seconds();
    optimizer->step = name;
    optimizer->deadline = share > 0 ? now + (end - now) * share : INFINITY;
    show_progress(optimizer, 0, 0);
}

/* Gives why the new version is not kept, or NULL. */
static const char *judge(struct optimizer *optimizer, const struct pass *pass, const thneed_model *old,
                         thneed_model *new, double *ratio)
{
    if (model_validate(new) != THNEED_OK || complete_binaries(optimizer, new) != THNEED_OK ||
        check_results(optimizer, new) != THNEED_OK) {
        note(optimizer, "warning: the pass %s is dropped: %s", pass->name, thneed_last_error());
        return "failed its check";
    }
    if (optimizer->options->ignores_timing)
        return NULL;
    struct timing timings[2];
    if (race_models(optimizer, (const thneed_model *[]){old, new}, 2, timings) != THNEED_OK) {
        note(optimizer, "warning: the pass %s is dropped: %s", pass->name, thneed_last_error());
        return "failed its race";
    }
    if (timings[1].is_slower &&
        (timings[1].ratio > MAX_COST_OF_SIZE || pass->has_raced || !is_smaller(new, old)))
        return "made the frame slower";
    if (!timings[1].is_faster && !pass->has_raced && !is_smaller(new, old))
        return "gained nothing";
    *ratio = timings[1].ratio;
    return NULL;
}

static struct pass_outcome run_pass(struct optimizer *optimizer, const struct pass *pass,
                                    struct version *version)
{
    if (!has_time(optimizer))
        return (struct pass_outcome){.verdict = OUT_OF_TIME};
    struct version next = version_copy(optimizer->arena, version);
    struct pass_outcome outcome = {pass->run(optimizer, &next),
                                   .verdict = has_time(optimizer) ? "nothing to gain" : OUT_OF_TIME};
    if (outcome.changes == 0)
        return outcome;
    version_tidy(optimizer->arena, &next);
    double ratio = 1;
    outcome.verdict = judge(optimizer, pass, &version->model, &next.model, &ratio);
    if (!outcome.verdict) {
        *version = next;
        optimizer->frame_seconds *= ratio;
    }
    return outcome;
}

static void run_passes(struct optimizer *optimizer, struct version *version, double end,
                       struct optimize_outcome *outcome)
{
    for (size_t i = 0; i < PASS_COUNT; i++) {
        begin_step(optimizer, passes[i].name, passes[i].share, end);
        outcome->passes[i] = optimizer->options->is_skipped[i] ? (struct pass_outcome){.verdict = "skipped"}
                                                               : run_pass(optimizer, &passes[i], version);
        outcome->passes[i].after = figures_of(&version->model, optimizer->frame_seconds);
        /* Only now are the kernels known that the other passes work on. */
        if (passes[i].run == swap_kernels &&
            memchr(&optimizer->options->is_skipped[i + 1], false, PASS_COUNT - i - 1)) {
            begin_step(optimizer, "analysis", SURVEY_SHARE, end);
            survey_launches(optimizer, version);
        }
    }
}

/* As replay will meet it: from the file, with its binaries. */
static thneed_status prove_file(struct optimizer *optimizer, const thneed_model *original, const char *path,
                                struct optimize_outcome *outcome)
{
    thneed_model *written;
    TRY(thneed_model_load(path, &written));
    struct timing timings[2];
    thneed_status status = check_results(optimizer, written);
    if (status == THNEED_OK)
        status = race_models(optimizer, (const thneed_model *[]){original, written}, 2, timings);
    if (status == THNEED_OK) {
        outcome->before = figures_of(original, timings[0].seconds);
        outcome->after = figures_of(written, timings[0].seconds * timings[1].ratio);
    }
    thneed_model_destroy(written);
    return status;
}

thneed_status optimize(thneed_model *model, const struct optimize_options *options, struct pending_file *file,
                       struct optimize_outcome *outcome)
{
    struct optimizer optimizer = {&model->arena, .options = options};
    double end = clock_seconds() + options->budget * (1 - FINISHING_SHARE);
    if (options->kernel_folder)
        TRY(read_kernel_folder(&optimizer, model));
    struct version version;
    begin_step(&optimizer, "first runs", 0, end);
    TRY(take_in(&optimizer, model, &version));
    TRY_WITHIN(complete_binaries(&optimizer, &version.model), "taking the binaries");
    TRY_WITHIN(take_reference(&optimizer, &version.model), "running the model");
    thneed_model original = version.model;
    double first_seconds = optimizer.frame_seconds;
    run_passes(&optimizer, &version, end - 2 * first_seconds, outcome); /* the last race runs the original */

    for (size_t i = 0; i < PASS_COUNT; i++)
        if (outcome->passes[i].verdict == OUT_OF_TIME) {
            note(&optimizer, "the budget ended before the pass %s did, so a larger --budget may gain more",
                 passes[i].name);
            break;
        }
    begin_step(&optimizer, "last check", 0, end);
    version = version_copy(optimizer.arena, &version);
    if (options->tolerance > 0) /* whoever runs the file may not be who made it */
        *APPEND(optimizer.arena, version.model.warnings) = arena_format(
            optimizer.arena,
            "it was optimized with a tolerance of %g, so its outputs need not be the app's bytes",
            options->tolerance);
    mark_constants(optimizer.arena, &version);
    update_bindings(optimizer.arena, &version);
    outcome->peak_live_bytes = peak_live_bytes(optimizer.arena, &version);
    outcome->checked_frames = optimizer.reference->frame_count;

    version.model.is_optimized = true;
    TRY_WITHIN(record_launch_hashes_apart(optimizer.arena, optimizer.device, &version.model),
               "checking the result");

    TRY(pending_file_open_regular(options->output, file));
    TRY(model_write(&version.model, file));
    TRY_WITHIN(prove_file(&optimizer, &original, file->temporary_path, outcome), "checking the result");
    /* The passes' times are products of ratios, and so are measured against this one. */
    for (size_t i = 0; i < PASS_COUNT; i++)
        outcome->passes[i].after.seconds *= outcome->before.seconds / first_seconds;
    return THNEED_OK;
}
