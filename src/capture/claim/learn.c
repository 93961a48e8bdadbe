/* Which steps of the frames are the same one. */
#include "capture/claim/learner.h"

static enum word_kind kind_of_word(const struct step *step, size_t index)
{
    size_t pairs = 2 * (size_t)step->object_count;
    if (index < pairs)
        return index % 2 ? WORD_PLACE : WORD_OBJECT;
    if (index == pairs++)
        return WORD_SIZE;
    if (step->kind == STEP_OPERATION)
        return WORD_SCALAR;
    if (index - pairs >= DATA_NUMBERS)
        return WORD_NUMBER;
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
            LAST(learner->words) = (struct evidence){kind_of_word(step, i), .expected = added};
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
    return choose_rules(learner);
}

bool claim_learn(struct claim *claim, const struct history *history, struct frame_window window, size_t *end)
{
    struct learner learner = {.claim = claim};
    bool succeeded = window.length > 0 && learn(&learner, history, window, end);
    arena_free(&learner.arena);
    return succeeded;
}
