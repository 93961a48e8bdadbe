#include "optimize/search/search.h"

#include "optimize/search/hotspots.h"

#include <string.h>

/* After so many hotspots in a row without a gain, the cheaper ones are not worth a compilation. */
enum { MAX_LOSSES = 8, MAX_BATCH = 16 };

/* Of the frame's time, for a hotspot to get a first candidate, and further ones. */
static const double MIN_SHARE = 0.002, MIN_LATER_SHARE = 0.02;

struct searcher {
    const struct optimizer *optimizer;
    struct analyzed_model *analyzed;
    const struct search *search;
    struct arena arena;
    const bool *is_constant;
    hotspot_list hotspots;
    double other_seconds; /* of a frame, outside the hotspots */
    size_t losses;
    struct table refuted;
};

struct attempt {
    struct hotspot *hotspot;
    struct request request;
    struct arena arena;
    struct proposal proposal;
    struct trial trial;
    struct child child;
};

/* A kind of change that has given other bytes for a kernel is not trusted with its other launches either. */
static uint64_t kind_of_change(const struct searcher *searcher, const struct hotspot *hotspot, size_t variant,
                               bool is_retry)
{
    const struct launch *launch =
        &searcher->analyzed->model.commands.items[hotspot->sequences.items[0].first].launch;
    return hash_number(hash_bytes(launch->program, bytes_of_text(launch->kernel)), 2 * variant + is_retry);
}

static bool is_refuted(const struct searcher *searcher, const struct hotspot *hotspot, size_t variant,
                       bool is_retry)
{
    return table_get(&searcher->refuted, kind_of_change(searcher, hotspot, variant, is_retry)) != NONE;
}

/* Replaces the sequences of each hotspot that has a best. A sequence's own memory may not suit
 * the variant. */
static size_t apply_best(const struct searcher *searcher, struct analyzed_model *analyzed,
                         struct arena *arena)
{
    bool *is_dropped = NEW(arena, bool, analyzed->effects.count);
    size_t changes = 0;
    EACH (hotspot, searcher->hotspots)
        EACH (sequence, hotspot->sequences) {
            struct request request = {
                searcher->optimizer, analyzed, searcher->is_constant, *sequence, hotspot->best_variant,
                hotspot->was_retry,  arena};
            struct proposal proposal;
            if (hotspot->best_variant == NONE ||
                is_refuted(searcher, hotspot, hotspot->best_variant, hotspot->was_retry) ||
                !searcher->search->propose(&request, &proposal) ||
                proposal.launch.program != hotspot->best.launch.program)
                continue;
            proposal.effect.seconds = hotspot->best.effect.seconds;
            analyzed->model.commands.items[sequence->first].launch = proposal.launch;
            analyzed->effects.items[sequence->first] = proposal.effect;
            memset(is_dropped + sequence->first + 1, true, sequence->count - 1);
            changes++;
        }
    analyzed_drop_commands(analyzed, is_dropped);
    return changes;
}

static void tell(const struct searcher *searcher, const struct attempt *attempt, bool is_bad,
                 const char *outcome)
{
    const struct reporter *reporter = searcher->optimizer->reporter;
    const struct launch *launch = &attempt->proposal.launch;
    size_t number = model_launch_number(&searcher->analyzed->model, attempt->request.sequence.first);
    size_t group_size = launch->local[0] * max_size(launch->local[1], 1) * max_size(launch->local[2], 1);
    if (is_bad && searcher->search->is_asked_for)
        report("warning: %s.cl is dropped for launch %zu: %s", launch->kernel, number, outcome);
    else
        explain(reporter, "launch %zu as %s, in groups of %zu: %s", number, launch->kernel, group_size,
                outcome);
}

static bool start_attempt(struct searcher *searcher, struct attempt *attempt, struct hotspot *hotspot,
                          size_t variant, bool is_retry)
{
    const struct optimizer *optimizer = searcher->optimizer;
    is_retry |= is_refuted(searcher, hotspot, variant, false);
    if (is_refuted(searcher, hotspot, variant, is_retry))
        return false;
    *attempt = (struct attempt){hotspot, .arena = {.exhausted = optimizer->arena->exhausted}};
    attempt->request =
        (struct request){optimizer, searcher->analyzed, searcher->is_constant, hotspot->sequences.items[0],
                         variant,   is_retry,           &attempt->arena};
    const struct launch *launch = &attempt->proposal.launch;
    bool is_new = searcher->search->propose(&attempt->request, &attempt->proposal);
    uint64_t key = HASH_OBJECT(HASH_OBJECT(launch->program, launch->global), launch->local);
    EACH (tried, hotspot->tried)
        is_new &= *tried != key;
    if (!is_new) {
        arena_free(&attempt->arena);
        return false;
    }
    *APPEND(&searcher->arena, hotspot->tried) = key;
    attempt->trial = (struct trial){optimizer, &searcher->analyzed->model, hotspot, launch};
    attempt->child = trial_start_comparison(&attempt->trial);
    return true;
}

static void make_best(struct hotspot *hotspot, const struct attempt *attempt)
{
    hotspot->best_variant = attempt->request.variant;
    hotspot->was_retry = attempt->request.is_retry;
    hotspot->best = attempt->proposal;
    hotspot->best_arena = attempt->arena;
}

/* With all changes so far. That is for errors, which add up, and for a user's kernel, which has no proof. */
static thneed_status check_in_whole_model(struct searcher *searcher, struct attempt *attempt)
{
    struct arena scratch = {.exhausted = searcher->arena.exhausted};
    struct hotspot before = *attempt->hotspot;
    make_best(attempt->hotspot, attempt);
    struct analyzed_model analyzed = analyzed_copy(&scratch, searcher->analyzed);
    apply_best(searcher, &analyzed, &scratch);
    analyzed_tidy(&scratch, &analyzed);
    thneed_status status = reference_check(&scratch, searcher->optimizer->reference, &analyzed.model);
    *attempt->hotspot = before;
    arena_free(&scratch);
    return status;
}

/* Gives whether the candidate, or its retry, is fit to race. */
static bool finish_comparison(struct searcher *searcher, struct attempt *attempt)
{
    struct bytes reply;
    bool is_same, may_differ = searcher->optimizer->tolerance > 0;
    thneed_status status = child_finish(&attempt->child, &searcher->arena, &reply);
    bool has_run = REPLY_TAKE(&reply, is_same);
    if (status == THNEED_OK && !is_same && !may_differ) {
        status = FAIL(THNEED_ERROR_DEVICE, "it gives other bytes");
        table_set(
            &searcher->refuted, &searcher->arena,
            kind_of_change(searcher, attempt->hotspot, attempt->request.variant, attempt->request.is_retry),
            0);
    }
    if (status == THNEED_OK && (!is_same || searcher->search->is_asked_for))
        status = check_in_whole_model(searcher, attempt);
    if (status == THNEED_OK)
        return true;
    tell(searcher, attempt, true, thneed_last_error());
    arena_free(&attempt->arena);
    return has_run && !attempt->request.is_retry &&
           start_attempt(searcher, attempt, attempt->hotspot, attempt->request.variant, true) &&
           finish_comparison(searcher, attempt);
}

static bool wins_race(struct searcher *searcher, struct attempt *attempt)
{
    const struct optimizer *optimizer = searcher->optimizer;
    if (optimizer->ignores_timing) {
        attempt->proposal.effect.seconds =
            attempt->hotspot->seconds / (double)attempt->hotspot->sequences.count;
        tell(searcher, attempt, false, "kept without a race");
        return true;
    }
    struct race_result race;
    if (trial_race(&searcher->arena, &attempt->trial, &race) != THNEED_OK) {
        tell(searcher, attempt, true, thneed_last_error());
        return false;
    }
    attempt->proposal.effect.seconds = race.seconds[CANDIDATE];
    tell(searcher, attempt, !race.is_faster,
         arena_format(&searcher->arena, "it is %s, at %.0f against %.0f microseconds",
                      race.is_faster ? "faster" : "not faster", race.seconds[CANDIDATE] * 1e6,
                      race.seconds[BASELINE] * 1e6));
    return race.is_faster;
}

/* The candidates compile side by side, and then race with the machine to themselves. */
static void finish_batch(struct searcher *searcher, struct attempt *attempts, size_t count)
{
    bool is_fit[MAX_BATCH];
    for (size_t i = 0; i < count; i++)
        is_fit[i] = finish_comparison(searcher, &attempts[i]);
    for (size_t i = 0; i < count; i++) {
        struct hotspot *hotspot = attempts[i].hotspot;
        bool wins = is_fit[i] && wins_race(searcher, &attempts[i]);
        searcher->losses = wins ? 0 : searcher->losses + 1;
        arena_free(wins ? &hotspot->best_arena : &attempts[i].arena);
        if (wins)
            make_best(hotspot, &attempts[i]);
    }
}

static double seconds_now(const struct hotspot *hotspot)
{
    return hotspot->best_variant == NONE ? hotspot->seconds
                                         : hotspot->best.effect.seconds * (double)hotspot->sequences.count;
}

static bool is_worth_trying(const struct searcher *searcher, const struct hotspot *hotspot, size_t variant)
{
    if (searcher->optimizer->ignores_timing)
        return hotspot->best_variant == NONE;
    double frame_seconds = searcher->other_seconds;
    EACH (other, searcher->hotspots)
        frame_seconds += seconds_now(other);
    return searcher->search->is_asked_for ||
           (searcher->losses < MAX_LOSSES &&
            hotspot->seconds > frame_seconds * (variant ? MIN_LATER_SHARE : MIN_SHARE));
}

static void try_variant(struct searcher *searcher, size_t variant)
{
    const struct optimizer *optimizer = searcher->optimizer;
    /* With a tolerance, each check must see the changes before it. */
    size_t batch = optimizer->tolerance > 0 ? 1 : min_size(optimizer->testbed->processors, MAX_BATCH),
           count = 0;
    struct attempt attempts[MAX_BATCH];
    searcher->losses = 0;
    ENUMERATE (index, hotspot, searcher->hotspots) {
        if (!has_time(optimizer))
            break;
        reporter_progress(optimizer->reporter, variant * searcher->hotspots.count + index,
                          searcher->search->variant_count * searcher->hotspots.count);
        if (is_worth_trying(searcher, hotspot, variant))
            count += start_attempt(searcher, &attempts[count], hotspot, variant, hotspot->was_retry);
        if (count == batch) {
            finish_batch(searcher, attempts, count);
            count = 0;
        }
    }
    finish_batch(searcher, attempts, count);
}

/* What a hotspot has gained may have made others the more expensive. */
static void sort_again(struct searcher *searcher)
{
    EACH (hotspot, searcher->hotspots)
        hotspot->seconds = seconds_now(hotspot);
    sort_hotspots(searcher->hotspots);
}

size_t search_hotspots(const struct optimizer *optimizer, struct analyzed_model *analyzed,
                       const struct search *search)
{
    if (search->sequences.count == 0)
        return 0;
    struct searcher searcher = {optimizer, analyzed, search,
                                .arena = {.exhausted = optimizer->arena->exhausted}};
    searcher.is_constant = find_constant_allocations(&searcher.arena, analyzed);
    searcher.hotspots = find_hotspots(&searcher.arena, analyzed, search->sequences);
    for (size_t i = 0; i < analyzed->effects.count; i++)
        searcher.other_seconds += seconds_per_frame(analyzed, i);
    EACH (hotspot, searcher.hotspots)
        searcher.other_seconds -= hotspot->seconds;
    if (take_snapshots(optimizer, analyzed, searcher.is_constant, &searcher.arena, &searcher.hotspots) !=
        THNEED_OK) {
        report("%s: the model's memory cannot be sampled: %s", optimizer->reporter->step,
               thneed_last_error());
        searcher.hotspots.count = 0;
    }
    for (size_t variant = 0; variant < search->variant_count; variant++) {
        try_variant(&searcher, variant);
        sort_again(&searcher);
    }
    size_t changes = apply_best(&searcher, analyzed, optimizer->arena);
    EACH (hotspot, searcher.hotspots)
        arena_free(&hotspot->best_arena);
    arena_free(&searcher.arena);
    return changes;
}
