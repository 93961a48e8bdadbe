/* The passes in their order, and the judgment of each. */
#include "optimize/optimize.h"

#include "analysis/dataflow/dataflow.h"
#include "optimize/memory/memory.h"
#include "optimize/passes/passes.h"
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
    {"kernels", try_user_kernels, 0.6, true},  {"tile", tile_launches, 1, false},
    {"dead", drop_dead_commands, 0, false},    {"fold", fold_constants, 0, false},
    {"merge", merge_launches, 0.3, true},      {"fuse", fuse_launches, 0.2, true},
    {"widen", widen_launches, 0.8, true},      {"bake", bake_scalars, 0.5, true},
    {"local", search_local_sizes, 0.9, true},  {"memory", plan_memory, 0, false},
    {"submit", choose_way_to_submit, 1, true},
};

/* Of the budget, for the judgment of the last passes and of the file; and of the rest, for tracing. */
static const double FINISHING_SHARE = 0.1, TRACING_SHARE = 0.5;

/* Of the budget, for a race of whole frames. Without regard to timing, the last race only fills the table. */
static const double RACE_SHARE = 0.01, MIN_RACE_SECONDS = 0.3, TOKEN_RACE_SECONDS = 0.01;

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
    optimizer->deadline = share > 0 ? now + (end - now) * share : INFINITY;
    reporter_begin(optimizer->reporter, name);
}

/* Gives why the new model is not kept, or NULL. */
static const char *judge(const struct optimizer *optimizer, const struct pass *pass, const thneed_model *old,
                         thneed_model *new, double *ratio)
{
    if (model_validate(new) != THNEED_OK ||
        testbed_take_binaries(optimizer->arena, optimizer->testbed, new) != THNEED_OK ||
        reference_check(optimizer->arena, optimizer->reference, new) != THNEED_OK) {
        report("warning: the pass %s is dropped: %s", pass->name, thneed_last_error());
        return "failed its check";
    }
    if (optimizer->ignores_timing)
        return NULL;
    struct race_result race;
    if (testbed_race(optimizer->arena, optimizer->testbed, old, new, optimizer->race_seconds, &race) !=
        THNEED_OK) {
        report("warning: the pass %s is dropped: %s", pass->name, thneed_last_error());
        return "failed its race";
    }
    if (race.is_slower && (race.ratio > MAX_COST_OF_SIZE || pass->has_raced || !is_smaller(new, old)))
        return "made the frame slower";
    if (!race.is_faster && !pass->has_raced && !is_smaller(new, old))
        return "gained nothing";
    *ratio = race.ratio;
    return NULL;
}

static struct pass_outcome run_pass(const struct optimizer *optimizer, const struct pass *pass,
                                    struct analyzed_model *analyzed)
{
    if (!has_time(optimizer))
        return (struct pass_outcome){.verdict = OUT_OF_TIME};
    struct analyzed_model next = analyzed_copy(optimizer->arena, analyzed);
    struct pass_outcome outcome = {pass->run(optimizer, &next),
                                   .verdict = has_time(optimizer) ? "nothing to gain" : OUT_OF_TIME};
    if (outcome.changes == 0)
        return outcome;
    analyzed_tidy(optimizer->arena, &next);
    double ratio = 1;
    outcome.verdict = judge(optimizer, pass, &analyzed->model, &next.model, &ratio);
    if (!outcome.verdict) {
        *analyzed = next;
        optimizer->testbed->frame_seconds *= ratio;
    }
    return outcome;
}

/* For the passes that follow, and with a word on the launches that they cannot work on. */
static void analyze(const struct optimizer *optimizer, struct analyzed_model *analyzed, double budget)
{
    if (front_end_problem(optimizer->arena, &optimizer->kernels->front_end)) {
        report("%s, so only the passes that need no source apply. Install clang 19, or set THNEED_CLANG",
               optimizer->kernels->front_end.problem);
        return;
    }
    struct tracing tracing = {optimizer->arena,    optimizer->testbed,  optimizer->kernels,
                              optimizer->reporter, optimizer->deadline, .timeout = budget / 3};
    trace_launches(&tracing, analyzed);
    explain_obstacles(optimizer->eligibility, analyzed);
    size_t launches = 0, untraced = 0;
    for (size_t i = 0; i < analyzed->effects.count; i++) {
        bool is_launch = analyzed->model.commands.items[i].operation == OP_LAUNCH;
        launches += is_launch;
        untraced +=
            is_launch && !analyzed->effects.items[i].is_traced && !analyzed->effects.items[i].is_final;
    }
    if (untraced)
        report("%zu of %zu launches could not be analyzed, and get only the passes that need no source (%s)",
               untraced, launches,
               has_time(optimizer) ? "--verbose says why" : "a larger --budget would help");
}

static void run_passes(struct optimizer *optimizer, const struct optimize_options *options,
                       struct analyzed_model *analyzed, double end, struct pass_outcome *outcomes)
{
    for (size_t i = 0; i < PASS_COUNT; i++) {
        begin_step(optimizer, passes[i].name, passes[i].share, end);
        outcomes[i] = options->is_skipped[i] ? (struct pass_outcome){.verdict = "skipped"}
                                             : run_pass(optimizer, &passes[i], analyzed);
        outcomes[i].after = figures_of(&analyzed->model, optimizer->testbed->frame_seconds);
        /* Only now are the kernels known that the other passes work on. */
        if (passes[i].run == tile_launches &&
            memchr(&options->is_skipped[i + 1], false, PASS_COUNT - i - 1)) {
            begin_step(optimizer, "analysis", TRACING_SHARE, end);
            analyze(optimizer, analyzed, options->budget);
        }
    }
    for (size_t i = 0; i < PASS_COUNT; i++)
        if (outcomes[i].verdict == OUT_OF_TIME) {
            report("the budget ended before the pass %s did, so a larger --budget may gain more",
                   passes[i].name);
            break;
        }
}

/* Adds what the passes have worked without. */
static thneed_status finish_model(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    struct arena *arena = optimizer->arena;
    *analyzed = analyzed_copy(arena, analyzed);
    if (optimizer->tolerance > 0) /* whoever runs the file may not be who made it */
        *APPEND(arena, analyzed->model.warnings) = arena_format(
            arena, "it was optimized with a tolerance of %g, so its outputs need not be the app's bytes",
            optimizer->tolerance);
    mark_read_only(arena, analyzed);
    update_bindings(arena, analyzed);
    analyzed->model.is_optimized = true;
    analyzed->model.machine_code.count = 0; /* it was made of the programs as they were */
    return record_launch_hashes_apart(arena, optimizer->testbed->device.choice, &analyzed->model);
}

/* As replay will meet it: from the file, with its binaries. */
static thneed_status prove_file(const struct optimizer *optimizer, const thneed_model *original,
                                const char *path, struct optimize_outcome *outcome, bool *is_slower)
{
    thneed_model *written;
    TRY(thneed_model_load(path, &written));
    struct race_result race;
    thneed_status status = reference_check(optimizer->arena, optimizer->reference, written);
    /* A lost race is run again with new sessions, whose memory lies elsewhere. */
    *is_slower = true;
    for (size_t i = 0; status == THNEED_OK && *is_slower && i < 2; i++) {
        status = testbed_race(optimizer->arena, optimizer->testbed, original, written,
                              optimizer->race_seconds, &race);
        *is_slower = status == THNEED_OK && race.is_slower && !optimizer->ignores_timing;
    }
    if (status == THNEED_OK) {
        outcome->before = figures_of(original, race.seconds[BASELINE]);
        outcome->after = figures_of(written, race.seconds[BASELINE] * race.ratio);
    }
    thneed_model_destroy(written);
    return status;
}

static thneed_status write_result(const struct optimizer *optimizer, const thneed_model *original,
                                  struct analyzed_model *analyzed, const char *path,
                                  struct pending_file *file, struct optimize_outcome *outcome,
                                  bool *is_slower)
{
    TRY_WITHIN(finish_model(optimizer, analyzed), "checking the result");
    outcome->peak_live_bytes = peak_live_bytes(optimizer->arena, analyzed);
    outcome->checked_frames = optimizer->reference->frame_count;
    TRY(pending_file_open_regular(path, file));
    TRY(model_write(&analyzed->model, file));
    TRY_WITHIN(prove_file(optimizer, original, file->temporary_path, outcome, is_slower),
               "checking the result");
    return THNEED_OK;
}

thneed_status optimize(thneed_model *model, const struct optimize_options *options, struct pending_file *file,
                       struct optimize_outcome *outcome)
{
    struct arena *arena = &model->arena;
    double end = clock_seconds() + options->budget * (1 - FINISHING_SHARE);
    struct user_kernels user_kernels = {.folder = options->kernel_folder};
    if (user_kernels.folder)
        TRY(read_user_kernels(arena, model, &user_kernels));

    struct reporter reporter = {.is_verbose = options->is_verbose};
    struct testbed testbed;
    struct analyzed_model analyzed;
    struct reference reference = {&testbed, .tolerance = options->tolerance};
    reporter_begin(&reporter, "first runs");
    TRY(first_run(arena, options->device, model, &testbed, &analyzed));
    TRY_WITHIN(testbed_take_binaries(arena, &testbed, &analyzed.model), "taking the binaries");
    TRY_WITHIN(reference_take(arena, &analyzed.model, options->budget, &reference), "running the model");
    struct analyzed_model original = analyzed_copy(arena, &analyzed);
    double first_seconds = testbed.frame_seconds;

    struct kernel_cache kernels = {arena, .reporter = &reporter};
    struct eligibility eligibility = {&kernels, options->tolerance > 0,
                                      .divides_exactly = testbed.device.is_cpu};
    double race_seconds =
        options->ignores_timing ? TOKEN_RACE_SECONDS : fmax(options->budget * RACE_SHARE, MIN_RACE_SECONDS);
    struct optimizer optimizer = {arena,         &reporter,
                                  &testbed,      &kernels,
                                  &eligibility,  &reference,
                                  &user_kernels, options->tolerance,
                                  race_seconds,  .ignores_timing = options->ignores_timing};
    /* The last race runs the original. */
    run_passes(&optimizer, options, &analyzed, end - 2 * first_seconds, outcome->passes);

    reporter_begin(&reporter, "last check");
    bool is_slower;
    TRY(write_result(&optimizer, &original.model, &analyzed, options->output, file, outcome, &is_slower));
    if (is_slower) {
        for (size_t i = 0; i < PASS_COUNT; i++)
            outcome->passes[i].verdict =
                outcome->passes[i].verdict ? outcome->passes[i].verdict : "undone: the whole was slower";
        pending_file_close(file);
        analyzed = original;
        TRY(write_result(&optimizer, &original.model, &analyzed, options->output, file, outcome, &is_slower));
    }
    /* The passes' times are products of ratios, and so are measured against this one. */
    for (size_t i = 0; i < PASS_COUNT; i++)
        outcome->passes[i].after.seconds *= outcome->before.seconds / first_seconds;
    return THNEED_OK;
}
