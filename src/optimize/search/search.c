#include "analysis/survey/readings.h"
#include "optimize/runs/check.h"
#include "optimize/search/trial.h"

#include <stdlib.h>

/* After so many sites in a row without a gain, the cheaper ones are not worth a compilation. */
enum { MAX_LOSSES = 8, MAX_BATCH = 16 };

/* Of the frame's time, for a site to get a first candidate, and further ones. */
static const double MIN_SHARE = 0.002, MIN_LATER_SHARE = 0.02;

struct searcher {
    struct optimizer *optimizer;
    struct version *version;
    const struct search *search;
    struct arena arena;
    const bool *is_constant;
    site_list sites;
    double other_seconds; /* of a frame, outside the sites */
    size_t losses;
    struct table refuted;
};

struct attempt {
    struct site *site;
    struct request request;
    struct arena arena;
    struct proposal proposal;
    struct trial trial;
    struct child child;
};

static int compare_sites(const void *one, const void *other)
{
    const struct site *a = one, *b = other;
    return a->seconds > b->seconds ? -1 : a->seconds < b->seconds;
}

static void find_sites(struct searcher *searcher)
{
    const thneed_model *model = &searcher->version->model;
    struct table site_by_likeness = {0};
    for (size_t i = 0; i < model->commands.count; i++)
        searcher->other_seconds += version_seconds(searcher->version, i);
    EACH (run, searcher->search->runs) {
        uint64_t likeness = 0;
        double seconds = 0;
        for (size_t i = run->first; i < run->first + run->count; i++) {
            likeness = hash_number(likeness, launch_likeness(model, &model->commands.items[i].launch));
            seconds += version_seconds(searcher->version, i);
        }
        if (table_get(&site_by_likeness, likeness) == NONE) {
            table_set(&site_by_likeness, &searcher->arena, likeness, searcher->sites.count);
            APPEND(&searcher->arena, searcher->sites)->best_variant = NONE;
        }
        struct site *site = &searcher->sites.items[table_get(&site_by_likeness, likeness)];
        *APPEND(&searcher->arena, site->runs) = *run;
        site->seconds += seconds;
        searcher->other_seconds -= seconds;
    }
    qsort(searcher->sites.items, searcher->sites.count, sizeof(struct site), compare_sites);
}

/* A kind of change that has given other bytes for a kernel is not trusted with its other launches either. */
static uint64_t kind_of_change(const struct searcher *searcher, const struct site *site, size_t variant,
                               bool is_retry)
{
    const struct launch *launch = &searcher->version->model.commands.items[site->runs.items[0].first].launch;
    return hash_number(hash_bytes(launch->program, bytes_of_text(launch->kernel)), 2 * variant + is_retry);
}

static bool is_refuted(const struct searcher *searcher, const struct site *site, size_t variant,
                       bool is_retry)
{
    return table_get(&searcher->refuted, kind_of_change(searcher, site, variant, is_retry)) != NONE;
}

/* Replaces the runs of each site that has a best. A run's own memory may not suit the variant. */
static size_t apply_best(const struct searcher *searcher, struct version *version, struct arena *arena)
{
    bool *is_dropped = NEW(arena, bool, version->effects.count);
    size_t changes = 0;
    EACH (site, searcher->sites)
        EACH (run, site->runs) {
            struct request request = {
                searcher->optimizer, version, searcher->is_constant, *run, site->best_variant,
                site->was_retry,     arena};
            struct proposal proposal;
            if (site->best_variant == NONE ||
                is_refuted(searcher, site, site->best_variant, site->was_retry) ||
                !searcher->search->propose(&request, &proposal) ||
                proposal.launch.program != site->best.launch.program)
                continue;
            proposal.effect.seconds = site->best.effect.seconds;
            version->model.commands.items[run->first].launch = proposal.launch;
            version->effects.items[run->first] = proposal.effect;
            memset(is_dropped + run->first + 1, true, run->count - 1);
            changes++;
        }
    version_drop_commands(version, is_dropped);
    return changes;
}

static void tell(const struct searcher *searcher, const struct attempt *attempt, bool is_bad,
                 const char *outcome)
{
    const struct launch *launch = &attempt->proposal.launch;
    size_t first = attempt->site->runs.items[0].first;
    const char *line = arena_format(
        searcher->optimizer->arena, "launch %zu as %s, in groups of %zu: %s",
        model_launch_number(&searcher->version->model, first), launch->kernel,
        launch->local[0] * max_size(launch->local[1], 1) * max_size(launch->local[2], 1), outcome);
    if (is_bad && searcher->search->is_asked_for)
        note(searcher->optimizer, "warning: %s.cl is dropped for launch %zu: %s", launch->kernel,
             model_launch_number(&searcher->version->model, first), outcome);
    else
        explain(searcher->optimizer, "%s", line);
}

static bool start_attempt(struct searcher *searcher, struct attempt *attempt, struct site *site,
                          size_t variant, bool is_retry)
{
    struct optimizer *optimizer = searcher->optimizer;
    is_retry |= is_refuted(searcher, site, variant, false);
    if (is_refuted(searcher, site, variant, is_retry))
        return false;
    *attempt = (struct attempt){site, .arena = {.exhausted = optimizer->arena->exhausted}};
    attempt->request =
        (struct request){optimizer, searcher->version, searcher->is_constant, site->runs.items[0],
                         variant,   is_retry,          &attempt->arena};
    const struct launch *launch = &attempt->proposal.launch;
    bool is_new = searcher->search->propose(&attempt->request, &attempt->proposal);
    uint64_t key = HASH_OBJECT(HASH_OBJECT(launch->program, launch->global), launch->local);
    EACH (tried, site->tried)
        is_new &= *tried != key;
    if (!is_new) {
        arena_free(&attempt->arena);
        return false;
    }
    *APPEND(&searcher->arena, site->tried) = key;
    attempt->trial = (struct trial){optimizer, &searcher->version->model, site, launch};
    attempt->child = child_start(optimizer->device, optimizer->patience, compare_in_trial, &attempt->trial);
    return true;
}

static void make_best(struct site *site, const struct attempt *attempt)
{
    site->best_variant = attempt->request.variant;
    site->was_retry = attempt->request.is_retry;
    site->best = attempt->proposal;
    site->best_arena = attempt->arena;
}

/* With all changes so far. That is for errors, which add up, and for a user's kernel, which has no proof. */
static thneed_status check_in_whole_model(struct searcher *searcher, struct attempt *attempt)
{
    struct arena scratch = {.exhausted = searcher->arena.exhausted};
    struct site before = *attempt->site;
    make_best(attempt->site, attempt);
    struct version version = version_copy(&scratch, searcher->version);
    apply_best(searcher, &version, &scratch);
    version_tidy(&scratch, &version);
    thneed_status status = check_results(searcher->optimizer, &version.model);
    *attempt->site = before;
    arena_free(&scratch);
    return status;
}

/* Gives whether the candidate, or its retry, is fit to race. */
static bool finish_comparison(struct searcher *searcher, struct attempt *attempt)
{
    struct bytes reply;
    bool is_same, may_differ = searcher->optimizer->options->tolerance > 0;
    thneed_status status = child_finish(&attempt->child, &searcher->arena, &reply);
    bool has_run = REPLY_TAKE(&reply, is_same);
    if (status == THNEED_OK && !is_same && !may_differ) {
        status = FAIL(THNEED_ERROR_DEVICE, "it gives other bytes");
        table_set(
            &searcher->refuted, &searcher->arena,
            kind_of_change(searcher, attempt->site, attempt->request.variant, attempt->request.is_retry), 0);
    }
    if (status == THNEED_OK && (!is_same || searcher->search->is_asked_for))
        status = check_in_whole_model(searcher, attempt);
    if (status == THNEED_OK)
        return true;
    tell(searcher, attempt, true, thneed_last_error());
    arena_free(&attempt->arena);
    return has_run && !attempt->request.is_retry &&
           start_attempt(searcher, attempt, attempt->site, attempt->request.variant, true) &&
           finish_comparison(searcher, attempt);
}

static bool wins_race(struct searcher *searcher, struct attempt *attempt)
{
    struct optimizer *optimizer = searcher->optimizer;
    if (optimizer->options->ignores_timing) {
        attempt->proposal.effect.seconds = attempt->site->seconds / (double)attempt->site->runs.count;
        tell(searcher, attempt, false, "kept without a race");
        return true;
    }
    struct bytes reply;
    if (child_run(optimizer->device, optimizer->patience, race_in_trial, &attempt->trial, &searcher->arena,
                  &reply) != THNEED_OK) {
        tell(searcher, attempt, true, thneed_last_error());
        return false;
    }
    struct timing rival, own;
    REPLY_TAKE(&reply, rival);
    REPLY_TAKE(&reply, own);
    attempt->proposal.effect.seconds = own.seconds;
    tell(searcher, attempt, !own.is_faster,
         arena_format(&searcher->arena, "it is %s, at %.0f against %.0f microseconds",
                      own.is_faster ? "faster" : "not faster", own.seconds * 1e6, rival.seconds * 1e6));
    return own.is_faster;
}

/* The candidates compile side by side, and then race with the machine to themselves. */
static void finish_batch(struct searcher *searcher, struct attempt *attempts, size_t count)
{
    bool is_fit[MAX_BATCH];
    for (size_t i = 0; i < count; i++)
        is_fit[i] = finish_comparison(searcher, &attempts[i]);
    for (size_t i = 0; i < count; i++) {
        struct site *site = attempts[i].site;
        bool wins = is_fit[i] && wins_race(searcher, &attempts[i]);
        searcher->losses = wins ? 0 : searcher->losses + 1;
        arena_free(wins ? &site->best_arena : &attempts[i].arena);
        if (wins)
            make_best(site, &attempts[i]);
    }
}

static double seconds_now(const struct site *site)
{
    return site->best_variant == NONE ? site->seconds : site->best.effect.seconds * (double)site->runs.count;
}

static bool is_worth_trying(const struct searcher *searcher, const struct site *site, size_t variant)
{
    if (searcher->optimizer->options->ignores_timing)
        return site->best_variant == NONE;
    double frame_seconds = searcher->other_seconds;
    EACH (other, searcher->sites)
        frame_seconds += seconds_now(other);
    return searcher->search->is_asked_for ||
           (searcher->losses < MAX_LOSSES &&
            site->seconds > frame_seconds * (variant ? MIN_LATER_SHARE : MIN_SHARE));
}

static void try_variant(struct searcher *searcher, size_t variant)
{
    const struct optimizer *optimizer = searcher->optimizer;
    const struct optimize_options *options = optimizer->options;
    /* With a tolerance, each check must see the changes before it. */
    size_t batch = options->tolerance > 0 ? 1 : min_size(optimizer->processors, MAX_BATCH), count = 0;
    struct attempt attempts[MAX_BATCH];
    searcher->losses = 0;
    EACH (site, searcher->sites) {
        if (!has_time(optimizer))
            break;
        show_progress(optimizer, variant * searcher->sites.count + INDEX_IN(searcher->sites, site),
                      searcher->search->variant_count * searcher->sites.count);
        if (is_worth_trying(searcher, site, variant))
            count += start_attempt(searcher, &attempts[count], site, variant, site->was_retry);
        if (count == batch) {
            finish_batch(searcher, attempts, count);
            count = 0;
        }
    }
    finish_batch(searcher, attempts, count);
}

/* What a site has gained may have made others the more expensive. */
static void sort_again(struct searcher *searcher)
{
    EACH (site, searcher->sites)
        site->seconds = seconds_now(site);
    qsort(searcher->sites.items, searcher->sites.count, sizeof(struct site), compare_sites);
}

size_t search_sites(struct optimizer *optimizer, struct version *version, const struct search *search)
{
    if (search->runs.count == 0)
        return 0;
    struct searcher searcher = {optimizer, version, search,
                                .arena = {.exhausted = optimizer->arena->exhausted}};
    searcher.is_constant = find_constant_allocations(&searcher.arena, version);
    find_sites(&searcher);
    if (take_snapshots(optimizer, version, searcher.is_constant, &searcher.arena, &searcher.sites) !=
        THNEED_OK) {
        note(optimizer, "%s: the model's memory cannot be sampled: %s", optimizer->step, thneed_last_error());
        searcher.sites.count = 0;
    }
    for (size_t variant = 0; variant < search->variant_count; variant++) {
        try_variant(&searcher, variant);
        sort_again(&searcher);
    }
    size_t changes = apply_best(&searcher, version, optimizer->arena);
    EACH (site, searcher.sites)
        arena_free(&site->best_arena);
    arena_free(&searcher.arena);
    return changes;
}
