#include "capture/claim/claim.h"

#include <string.h>

static bool holds(const struct claim *claim, const struct relation *relation, uint64_t value, size_t first,
                  const uint64_t *words, size_t count)
{
    size_t source = relation->source;
    uint64_t x = source == NONE
                     ? relation->count
                     : (uint32_t)(source - first < count ? words[source - first] : claim->rules[source].last);
    uint64_t expected = 0;
    value -= relation->base;
    formula_evaluate(&relation->formula, (struct bytes){NULL, relation->size}, x, (uint8_t *)&expected);
    return expected == number_in(&value, relation->size);
}

/* The words are so many, from the rule first on. */
static bool word_fits(const struct claim *claim, size_t first, const uint64_t *words, size_t count,
                      size_t index)
{
    const struct rule *rule = &claim->rules[first + index];
    uint64_t value = words[index];
    switch (rule->kind) {
    case RULE_CONSTANT:
        return value == rule->last;
    case RULE_SAME_AS:
        return value ==
               (rule->source - first < index ? words[rule->source - first] : claim->rules[rule->source].last);
    case RULE_CYCLE:
        return value == rule->cycle[rule->next];
    case RULE_ONE_OF:
        return value > rule->newer_than || table_get(&claim->seen, hash_number(first + index, value)) != NONE;
    case RULE_FORMULA:
        return holds(claim, rule->relation, value, first, words, count);
    case RULE_WITHIN:
        return value >= rule->low && value <= rule->high;
    default:
        return true;
    }
}

static size_t count_words_without_data(const struct step *step)
{
    return step_word_count(step) - (step->kind == STEP_OPERATION ? 0 : DATA_WORDS);
}

static bool is_constant(const struct expectation *expected, size_t index)
{
    return index < 64 && expected->constant_words >> index & 1;
}

static bool step_fits(const struct claim *claim, const struct expectation *expected, const struct step *step)
{
    if (expected->shape != step->shape || expected->rule_count != step_word_count(step))
        return false;
    for (size_t i = 0, count = count_words_without_data(step); i < count; i++)
        if (is_constant(expected, i) ? step->words[i] != expected->constants[i]
                                     : !word_fits(claim, expected->first_rule, step->words, count, i))
            return false;
    return true;
}

struct thread_place *claim_thread(struct claim *claim, uint64_t thread)
{
    struct thread_place *places = claim->threads;
    size_t index = 0;
    while (index < FOLLOWED_THREADS - 1 && places[index].thread != thread)
        index++;
    if (index == 0)
        return places;
    struct thread_place own = places[index].thread == thread
                                  ? places[index]
                                  : (struct thread_place){thread, .last = &claim->thread_start};
    memmove(places + 1, places, index * sizeof *places);
    places[0] = own;
    return places;
}

struct expectation *claim_find(struct claim *claim, const struct step *step)
{
    if (step->is_shared) {
        size_t index = table_get(&claim->by_key, shared_key(step, true));
        index = index == NONE ? table_get(&claim->by_key, shared_key(step, false)) : index;
        return index == NONE ? NULL : claim->expectations.items[index];
    }
    const struct expectation *last = claim_thread(claim, step->thread)->last;
    EACH (next, last->next)
        if (step_fits(claim, *next, step))
            return *next;
    return NULL;
}

static uint64_t place_state(const struct expectation *last)
{
    return last->is_read || !last->rule_count ? 0 : mix(1, last->first_rule);
}

void claim_advance(struct claim *claim, struct expectation *found, const struct step *step)
{
    if (step->is_shared)
        return;
    struct thread_place *place = claim_thread(claim, step->thread);
    claim->state += place_state(found) - place_state(place->last);
    place->last = found;
    if (found->next.count)
        __builtin_prefetch(found->next.items[0]);
    __builtin_prefetch(found->constants + found->rule_count + 8);
    struct rule *rules = &claim->rules[found->first_rule];
    for (size_t i = 0, count = count_words_without_data(step); i < count; i++) {
        if (is_constant(found, i))
            continue;
        rules[i].last = step->words[i];
        if (rules[i].kind == RULE_FORMULA)
            rules[i].relation->count++;
        if (rules[i].kind != RULE_CYCLE)
            continue;
        claim->state -= mix(found->first_rule + i, rules[i].next);
        rules[i].next = (rules[i].next + 1) % rules[i].period;
        claim->state += mix(found->first_rule + i, rules[i].next);
    }
}

bool claim_takes_data(struct claim *claim, const struct expectation *transfer, const uint64_t *words)
{
    struct rule *rules = data_rules(claim, transfer);
    for (size_t i = 0; i < DATA_NUMBERS; i++)
        if (words[i] && !word_fits(claim, (size_t)(rules - claim->rules), words, DATA_WORDS, i))
            return false;
    for (size_t i = DATA_NUMBERS; i < DATA_WORDS && words[i]; i++)
        rules[i].last = words[i];
    if (words[DATA_DIGEST])
        rules[DATA_DIGEST].last = words[DATA_DIGEST];
    return true;
}
