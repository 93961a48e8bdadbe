/* What each word does from frame to frame. */
#include "capture/claim/learner.h"
#include "graph/fitting.h"

#include <string.h>

enum { MAX_LAP = 64, FEW_VALUES = 8, MOST_SOURCES = 32 };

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
        if (evidence->varies && (evidence->kind <= WORD_SCALAR || evidence->kind == WORD_NUMBER)) {
            OR_FAIL(APPEND(&learner->arena, evidence->values) &&
                    APPEND(&learner->arena, evidence->occurrences));
            LAST(evidence->values) = value;
            LAST(evidence->occurrences) = INDEX_IN(learner->occurrences, occurrence);
            index_list *sources = evidence->kind == WORD_NUMBER ? &learner->numbers : &learner->scalars;
            if (evidence->values.count == 1 && evidence->kind >= WORD_SCALAR &&
                sources->count < MOST_SOURCES) {
                OR_FAIL(APPEND(&learner->arena, *sources));
                LAST(*sources) = word;
            }
        }
        if (!evidence->varies || evidence->kind >= WORD_CHANGE)
            continue;
        uint64_t key = hash_number(min_size(evidence->kind, WORD_UPLOAD), value);
        evidence->source = table_get(&last_holder, key) + 1;
        OR_FAIL(table_set(&last_holder, &learner->arena, key, word));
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

/* Each of the word's values, with the source's at the time, or with its own number. */
static void list_samples(const struct learner *learner, const struct evidence *own, size_t source,
                         const uint64_t *values, size_t size, struct fitting *fitting)
{
    const struct evidence *other = source == NONE ? NULL : &learner->words.items[source];
    fitting->samples.count = 0;
    for (size_t i = 0, known = 0; i < own->values.count; i++) {
        while (other && known < other->values.count &&
               other->occurrences.items[known] <= own->occurrences.items[i])
            known++;
        if (!other || known > 0)
            fitting->samples.items[fitting->samples.count++] =
                (struct sample){other ? (uint32_t)other->values.items[known - 1] : (int64_t)i,
                                {(const uint8_t *)&values[i], size}};
    }
}

static bool fit_to_any_source(const struct learner *learner, size_t word, const uint64_t *values,
                              struct fitting fitting, struct relation *relation)
{
    const struct evidence *own = &learner->words.items[word];
    for (size_t i = 0; i < 2 + learner->numbers.count + learner->scalars.count; i++) {
        size_t scalar = i - 2 - learner->numbers.count;
        relation->source = i < 2                            ? NONE
                           : i - 2 < learner->numbers.count ? learner->numbers.items[i - 2]
                                                            : learner->scalars.items[scalar];
        /* Two words must not vouch for each other. */
        if ((i == 1 && fitting.is_size) ||
            (i >= 2 + learner->numbers.count && relation->source >= word &&
             (!fitting.is_size || learner->words.items[relation->source].expected != own->expected)))
            continue;
        fitting.type = i == 1 ? THNEED_TYPE_FLOAT32 : THNEED_TYPE_UNKNOWN;
        fitting.x_counts = i < 2;
        list_samples(learner, own, relation->source, values, relation->size, &fitting);
        if (fit_formula(&fitting, &relation->formula) && !relation->formula.later.size)
            return true;
    }
    return false;
}

/* The same formulas as a model has. A size or a place counts from its lowest value, as it holds several
 * numbers. */
static bool make_formula(const struct learner *learner, size_t word)
{
    const struct evidence *evidence = &learner->words.items[word];
    size_t count = evidence->values.count;
    struct arena scratch = {0};
    struct fitting fitting = {{NEW(&scratch, struct sample, count), 0, count},
                              NEW(&scratch, struct point, count),
                              .is_size = evidence->kind != WORD_SCALAR};
    struct relation relation = {.count = count,
                                .size = fitting.is_size ? sizeof(uint64_t) : sizeof(uint32_t)};
    uint64_t *values = NEW(&scratch, uint64_t, count), low = UINT64_MAX, high = 0;
    EACH (value, evidence->values) {
        low = *value < low ? *value : low;
        high = *value > high ? *value : high;
    }
    relation.base = evidence->kind == WORD_PLACE ? low : fitting.is_size ? low >> 24 << 24 : 0;
    fitting.group = high - low;
    for (size_t i = 0; values && i < count; i++)
        values[i] = evidence->values.items[i] - relation.base;
    struct rule *rule = &learner->claim->rules[word];
    bool fits = values && fitting.samples.items && fitting.room &&
                fit_to_any_source(learner, word, values, fitting, &relation) &&
                (rule->relation = arena_copy(&learner->claim->arena, &relation, sizeof relation)) != NULL;
    rule->kind = fits ? RULE_FORMULA : rule->kind;
    arena_free(&scratch);
    return fits;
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

/* Other scalars and bytes that vary are inputs of the model, which may be anything, or the same as another.
 */
static bool choose_rule(const struct learner *learner, size_t word)
{
    struct claim *claim = learner->claim;
    const struct evidence *evidence = &learner->words.items[word];
    struct rule *rule = &claim->rules[word];
    rule->kind = RULE_FREE;
    if (evidence->kind == WORD_RESULT || evidence->kind == WORD_NUMBER || !evidence->is_known)
        return true;
    if (evidence->kind >= WORD_CHANGE) {
        bool has_constant_bytes =
            rule[evidence->kind == WORD_CHANGE ? -DATA_CHANGE : -DATA_PART].kind == RULE_CONSTANT;
        bool says_something = evidence->kind == WORD_CHANGE ? rule->last == UNCHANGED : rule->last != NO_PART;
        rule->kind = !evidence->varies && says_something && !has_constant_bytes ? RULE_CONSTANT : RULE_FREE;
        claim->has_parts |= rule->kind == RULE_CONSTANT && evidence->kind == WORD_PART;
        claim->has_pieces |=
            rule->kind == RULE_CONSTANT && evidence->kind == WORD_PART && rule->last == PIECED_TOGETHER;
        return true;
    }
    size_t count = evidence->values.count, period = find_period(evidence->values.items, count);
    bool has_source = evidence->source && !evidence->source_is_refuted;
    bool is_number = evidence->kind >= WORD_PLACE && evidence->kind <= WORD_SCALAR;
    if (!evidence->varies) {
        rule->kind = RULE_CONSTANT;
    } else if (period > 0 && period < count && evidence->kind <= WORD_PLACE &&
               (2 * period <= count || (!has_source && is_ring(evidence->values.items, period)))) {
        return make_cycle(claim, rule, evidence, period);
    } else if (is_number && !(has_source && evidence->source <= word) && make_formula(learner, word)) {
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

bool choose_rules(struct learner *learner)
{
    find_varying_words(learner);
    OR_FAIL(gather_values(learner));
    try_sources(learner);
    for (size_t word = 0; word < learner->words.count; word++)
        OR_FAIL(choose_rule(learner, word));
    return gather_constants(learner->claim, learner->words.count);
}
