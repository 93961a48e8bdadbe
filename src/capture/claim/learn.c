#include "capture/claim/claim.h"

#include <string.h>

enum { MAX_LAP = 64, FEW_VALUES = 8 };

enum word_kind {
    WORD_OBJECT,
    WORD_PLACE,
    WORD_SIZE,
    WORD_SCALAR,
    WORD_UPLOAD,
    WORD_RESULT,
    WORD_CHANGE,
    WORD_PART
};

/* What the frames show of one word. */
struct evidence {
    enum word_kind kind;
    bool is_known, varies, source_is_refuted;
    size_t source;         /* the word that last had its latest value, plus one */
    LIST(uint64_t) values; /* of one that varies, unless it is about bytes */
};

struct occurrence {
    const struct step *step;
    struct expectation *expected;
};

struct learner {
    struct claim *claim;
    struct arena arena; /* for what the claim does not keep */
    LIST(struct occurrence) occurrences;
    LIST(struct evidence) words;
    uint64_t newest_old_object; /* of those that the first frame names */
};

#define OR_FAIL(call)                                                                                        \
    do {                                                                                                     \
        if (!(call))                                                                                         \
            return false;                                                                                    \
    } while (0)

/* Which steps of the frames are the same one */

static enum word_kind kind_of_word(const struct step *step, size_t index)
{
    size_t pairs = 2 * (size_t)step->object_count;
    if (index < pairs)
        return index % 2 ? WORD_PLACE : WORD_OBJECT;
    if (index == pairs++)
        return WORD_SIZE;
    if (step->kind == STEP_OPERATION)
        return WORD_SCALAR;
    if (step->kind == STEP_READ)
        return WORD_RESULT;
    return index - pairs == DATA_DIGEST   ? WORD_UPLOAD
           : index - pairs == DATA_CHANGE ? WORD_CHANGE
                                          : WORD_PART;
}

static bool add_occurrence(struct learner *learner, uint64_t key, const struct step *step)
{
    struct claim *claim = learner->claim;
    if (table_get(&claim->by_key, key) == NONE) {
        struct expectation *added = NEW(&claim->arena, struct expectation, 1);
        OR_FAIL(added && table_set(&claim->by_key, &claim->arena, key, claim->expectations.count) &&
                APPEND(&claim->arena, claim->expectations));
        *(LAST(claim->expectations) = added) =
            (struct expectation){step->shape, learner->words.count, .rule_count = step_word_count(step),
                                 .is_read = step->kind == STEP_READ};
        for (size_t i = 0; i < added->rule_count; i++) {
            OR_FAIL(APPEND(&learner->arena, learner->words));
            LAST(learner->words).kind = kind_of_word(step, i);
        }
    }
    struct expectation *expected = claim->expectations.items[table_get(&claim->by_key, key)];
    OR_FAIL(expected->rule_count == step_word_count(step) && APPEND(&learner->arena, learner->occurrences));
    LAST(learner->occurrences) = (struct occurrence){step, expected};
    if (step->blob) {
        expected->blob = step->blob;
        expected->blob_digest = step->words[expected->rule_count - DATA_WORDS + DATA_DIGEST];
    }
    return true;
}

static bool add_successor(struct claim *claim, const struct step *step, struct expectation *expected)
{
    struct thread_place *place = claim_thread(claim, step->thread);
    struct expectation *last = place->last;
    place->last = expected;
    EACH (next, last->next)
        if (*next == expected)
            return true;
    OR_FAIL(APPEND(&claim->arena, last->next));
    LAST(last->next) = expected;
    return true;
}

struct counter {
    struct arena arena;
    struct table counts; /* in the present frame */
};

/* An operation is the nth of its shape in its thread and frame. Without frames, it is told by those since the
 * thread's last transfer. A transfer, which some frames may lack, is the nth after its thread's last
 * operation. */
static bool find_key(struct claim *claim, struct counter *counter, const struct step *step, uint64_t *key)
{
    struct thread_place *place = claim_thread(claim, step->thread);
    uint64_t shape = mix(step->shape, claim->sizes_vary ? 0 : step_extent(step));
    bool is_operation = step->kind == STEP_OPERATION;
    if (claim->is_unordered) {
        *key = hash_number(shape, is_operation && place->has_transferred ? 0 : place->last_operation);
        place->last_operation = *key;
        place->has_transferred = !is_operation;
        return true;
    }
    uint64_t group = hash_number(shape, is_operation ? 0 : place->last_operation);
    size_t count = table_get(&counter->counts, hash_number(group, step->thread)) + 1;
    *key = hash_number(group, count);
    place->last_operation = is_operation ? *key : place->last_operation;
    return table_set(&counter->counts, &counter->arena, hash_number(group, step->thread), count);
}

static bool add_step(struct learner *learner, struct counter *counter, const struct step *step)
{
    if (step->is_shared)
        return add_occurrence(learner, shared_key(step, step->words[0] <= learner->newest_old_object), step);
    uint64_t key;
    return find_key(learner->claim, counter, step, &key) && add_occurrence(learner, key, step) &&
           add_successor(learner->claim, step, LAST(learner->occurrences).expected);
}

/* From a frame's first operation up to that of the frame after the last, or to the history's end. */
static bool line_up(struct learner *learner, const struct history *history, struct frame_window window,
                    size_t *position)
{
    struct counter counter = {0};
    bool succeeded = true;
    uint64_t end = window.first + window.count * window.length;
    for (const struct step *step; succeeded && (step = history_at(history, *position)) != NULL;
         *position += step_size(step)) {
        bool begins_frame = step->kind == STEP_OPERATION && step->operations_before >= window.first &&
                            (step->operations_before - window.first) % window.length == 0;
        if (begins_frame && step->operations_before >= end)
            break;
        if (begins_frame) {
            arena_free(&counter.arena);
            counter.counts = (struct table){0};
        }
        if (!begins_frame && learner->occurrences.count == 0)
            continue;
        bool is_in_first_frame =
            !learner->occurrences.count ||
            step->operations_before < learner->occurrences.items[0].step->operations_before + window.length;
        for (size_t i = 0; is_in_first_frame && i < step->object_count; i++)
            learner->newest_old_object = max_size(learner->newest_old_object, step->words[2 * i]);
        succeeded = add_step(learner, &counter, step);
    }
    arena_free(&counter.arena);
    return succeeded;
}

/* What each word does from frame to frame */

/* Leaves out bytes that were not looked at, and the objects of shared steps, which come at no fixed time. */
#define EACH_WORD(word, value, learner)                                                                      \
    EACH (occurrence, (learner)->occurrences)                                                                \
        for (uint64_t word = occurrence->expected->first_rule, value;                                        \
             word < occurrence->expected->first_rule + occurrence->expected->rule_count &&                   \
             (value = occurrence->step->words[word - occurrence->expected->first_rule], true);               \
             word++)                                                                                         \
            if ((learner)->words.items[word].kind < WORD_UPLOAD ? !occurrence->step->is_shared : value != 0)

static void find_varying_words(const struct learner *learner)
{
    EACH_WORD(word, value, learner)
    {
        struct evidence *evidence = &learner->words.items[word];
        evidence->varies |= evidence->is_known && value != learner->claim->rules[word].last;
        evidence->is_known = true;
        learner->claim->rules[word].last = value;
    }
}

static bool gather_values(struct learner *learner)
{
    struct table last_holder = {0};
    EACH_WORD(word, value, learner)
    {
        struct evidence *evidence = &learner->words.items[word];
        if (!evidence->varies || evidence->kind >= WORD_CHANGE)
            continue;
        uint64_t key = hash_number(min_size(evidence->kind, WORD_UPLOAD), value);
        evidence->source = table_get(&last_holder, key) + 1;
        OR_FAIL(table_set(&last_holder, &learner->arena, key, word));
        if (evidence->kind <= WORD_SCALAR) {
            OR_FAIL(APPEND(&learner->arena, evidence->values));
            LAST(evidence->values) = value;
        }
    }
    return true;
}

/* A source has no value yet where it lies in the frame before the first. */
static void try_sources(const struct learner *learner)
{
    EACH (evidence, learner->words)
        evidence->is_known = !evidence->varies && evidence->is_known;
    EACH_WORD(word, value, learner)
    {
        struct evidence *evidence = &learner->words.items[word];
        if (evidence->source && learner->words.items[evidence->source - 1].is_known)
            evidence->source_is_refuted |= value != learner->claim->rules[evidence->source - 1].last;
        evidence->is_known = true;
        learner->claim->rules[word].last = value;
    }
}

/* The count itself if they never come round. */
static size_t find_period(const uint64_t *values, size_t count)
{
    size_t period = 1;
    while (period < count && memcmp(values, values + period, (count - period) * sizeof *values) != 0)
        period++;
    return period;
}

/* Less than two laps tell only if the first value does not come again within one. */
static bool is_ring(const uint64_t *values, size_t period)
{
    for (size_t i = 1; i < period; i++)
        if (values[i] == values[0])
            return false;
    return true;
}

static bool make_cycle(struct claim *claim, struct rule *rule, const struct evidence *evidence, size_t period)
{
    rule->kind = RULE_CYCLE;
    rule->cycle = arena_copy(&claim->arena, evidence->values.items, period * sizeof *rule->cycle);
    rule->period = (uint32_t)period;
    rule->next = (uint32_t)(evidence->values.count % period);
    size_t lap = claim->lap;
    while (lap % period && lap <= MAX_LAP)
        lap += claim->lap;
    claim->lap = lap <= MAX_LAP ? lap : claim->lap;
    return rule->cycle != NULL;
}

/* A pool hands out what it has, and an app that makes objects anew names ones that are newer than all. */
static bool make_choice(const struct learner *learner, size_t word)
{
    struct claim *claim = learner->claim;
    const struct evidence *evidence = &learner->words.items[word];
    struct rule *rule = &claim->rules[word];
    rule->kind = RULE_ONE_OF;
    rule->newer_than = UINT64_MAX;
    EACH (value, evidence->values) {
        if (evidence->kind == WORD_OBJECT && *value > learner->newest_old_object)
            rule->newer_than = learner->newest_old_object;
        OR_FAIL(table_set(&claim->seen, &claim->arena, hash_number(word, *value), 0));
    }
    return true;
}

static bool make_count(struct rule *rule, const struct evidence *evidence, enum rule_kind kind)
{
    const uint64_t *values = evidence->values.items;
    OR_FAIL(evidence->values.count > 2);
    uint64_t step =
        kind == RULE_COUNT ? values[1] - values[0] : count_on(kind, values[1], values[0] ^ 1U << 31);
    for (size_t i = 1; i < evidence->values.count; i++)
        if (values[i] != count_on(kind, values[i - 1], step))
            return false;
    rule->kind = kind;
    rule->step = step;
    return true;
}

static void make_bounds(struct rule *rule, const struct evidence *evidence)
{
    rule->kind = RULE_WITHIN;
    rule->low = UINT64_MAX;
    rule->high = 0;
    EACH (value, evidence->values) {
        rule->low = *value < rule->low ? *value : rule->low;
        rule->high = *value > rule->high ? *value : rule->high;
    }
}

/* As where entry points that begin alike each have a constant of their own. */
static bool has_few_values(const struct evidence *evidence)
{
    uint64_t seen[FEW_VALUES + 1];
    size_t count = 0;
    EACH (value, evidence->values) {
        size_t i = 0;
        while (i < count && seen[i] != *value)
            i++;
        seen[i] = *value;
        if (i == count && ++count > FEW_VALUES)
            return false;
    }
    return true;
}

/* A scalar may come round by chance, as where the app shows the same few pictures, unless it counts. */
static bool counts_round(const uint64_t *values, size_t period)
{
    size_t wraps = 0;
    for (size_t i = 1; i < period; i++)
        wraps += values[i + 1] - values[i] != values[1] - values[0];
    return wraps == 1 || wraps + 1 == period;
}

/* Other scalars and bytes that vary are inputs of the model, which may be anything, or the same as another.
 */
static bool choose_rule(const struct learner *learner, size_t word)
{
    struct claim *claim = learner->claim;
    const struct evidence *evidence = &learner->words.items[word];
    struct rule *rule = &claim->rules[word];
    rule->kind = RULE_FREE;
    if (evidence->kind == WORD_RESULT || !evidence->is_known)
        return true;
    if (evidence->kind >= WORD_CHANGE) {
        bool has_constant_bytes =
            rule[evidence->kind == WORD_CHANGE ? -DATA_CHANGE : -DATA_PART].kind == RULE_CONSTANT;
        bool says_something = evidence->kind == WORD_CHANGE ? rule->last == UNCHANGED : rule->last != NO_PART;
        rule->kind = !evidence->varies && says_something && !has_constant_bytes ? RULE_CONSTANT : RULE_FREE;
        claim->has_parts |= rule->kind == RULE_CONSTANT && evidence->kind == WORD_PART;
        return true;
    }
    size_t count = evidence->values.count, period = find_period(evidence->values.items, count);
    bool has_source = evidence->source && !evidence->source_is_refuted;
    bool is_number = evidence->kind >= WORD_PLACE && evidence->kind <= WORD_SCALAR;
    if (!evidence->varies) {
        rule->kind = RULE_CONSTANT;
    } else if (period > 0 && period < count &&
               (evidence->kind <= WORD_PLACE
                    ? 2 * period <= count || (!has_source && is_ring(evidence->values.items, period))
                    : counts_round(evidence->values.items, period))) {
        return make_cycle(claim, rule, evidence, period);
    } else if (is_number &&
               (make_count(rule, evidence, RULE_COUNT) || make_count(rule, evidence, RULE_COUNT_IN_FLOATS))) {
        return true;
    } else if (has_source) {
        rule->kind = RULE_SAME_AS;
        rule->source = evidence->source - 1;
        claim->rules[rule->source].is_source = true;
    } else if (evidence->kind == WORD_SIZE) {
        make_bounds(rule, evidence);
    } else if (evidence->kind <= WORD_PLACE ||
               (is_number && claim->is_unordered && has_few_values(evidence))) {
        return make_choice(learner, word);
    }
    return true;
}

static bool gather_constants(struct claim *claim, size_t word_count)
{
    uint64_t *constants = NEW(&claim->arena, uint64_t, word_count);
    OR_FAIL(constants);
    EACH (item, claim->expectations) {
        struct expectation *expected = *item;
        expected->constants = constants + expected->first_rule;
        for (size_t i = 0; i < min_size(expected->rule_count, 64); i++) {
            expected->constants[i] = claim->rules[expected->first_rule + i].last;
            expected->constant_words |=
                (uint64_t)(claim->rules[expected->first_rule + i].kind == RULE_CONSTANT) << i;
        }
    }
    return true;
}

static bool learn(struct learner *learner, const struct history *history, struct frame_window window,
                  size_t *end)
{
    struct claim *claim = learner->claim;
    *end = history->start;
    claim->is_unordered = window.is_unordered;
    claim->sizes_vary = window.sizes_vary;
    OR_FAIL(line_up(learner, history, window, end) && learner->occurrences.count);
    const struct step *first = learner->occurrences.items[0].step, *last = LAST(learner->occurrences).step;
    size_t frames = (last->operations_before + 1 - first->operations_before) / window.length;
    OR_FAIL(frames >= 2 && (claim->rules = NEW(&claim->arena, struct rule, learner->words.count)) != NULL);
    /* Without transfers to tell them by, no steps would be found alike. */
    OR_FAIL(!claim->is_unordered || 2 * claim->expectations.count <= learner->occurrences.count);
    claim->lap = 1;
    const struct step *last_beginning = first;
    EACH (occurrence, learner->occurrences)
        last_beginning = occurrence->expected == learner->occurrences.items[0].expected ? occurrence->step
                                                                                        : last_beginning;
    claim->accumulates = last_beginning->living_objects > first->living_objects + frames / 2;
    find_varying_words(learner);
    OR_FAIL(gather_values(learner));
    try_sources(learner);
    for (size_t word = 0; word < learner->words.count; word++)
        OR_FAIL(choose_rule(learner, word));
    return gather_constants(claim, learner->words.count);
}

bool claim_learn(struct claim *claim, const struct history *history, struct frame_window window, size_t *end)
{
    struct learner learner = {.claim = claim};
    bool succeeded = window.length > 0 && learn(&learner, history, window, end);
    arena_free(&learner.arena);
    return succeeded;
}
