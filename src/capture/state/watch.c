#include "capture/state/watch.h"

#include "capture/state/held.h"
#include "capture/state/recording.h"

#include <string.h>

/* A loop that leaves objects behind may be loading what the real frames will need, so it stays in the journal
 * for so many rounds. */
enum { LONGEST_LOADING = 4096 };
enum { RECENT_STEPS = 4096 };

static struct history history;
static uint64_t operation_count; /* without those that were dropped */

static struct claim claim;
static bool is_comparing, has_untold_difference;
static struct frame_window window;
static uint64_t next_frame_at, frames_until_drop;
static size_t batch_position;
static uint64_t batch_operations, batch_state;

/* The latest transfers, whose bytes may come later. */
static struct recent_step {
    uint64_t serial;
    size_t position;
    struct expectation *expected;
} recent[RECENT_STEPS], newest;
static size_t newest_slot;

static void tell_difference(void)
{
    has_untold_difference = false;
    journal_flush(&journal);
    distiller_tell_difference();
}

enum misfit { MISFIT_STEP, MISFIT_NEW_UPLOAD, MISFIT_BYTES };

/* A new upload matters only once another command follows, and an app that tidies up ends its maps. */
static void record_again(const char *what, enum misfit misfit)
{
    is_comparing = false;
    held_release();
    RECORD(RECORD_DIFFERENCE, (struct record_difference){record_text(what), misfit == MISFIT_BYTES});
    has_untold_difference = true;
    if (misfit != MISFIT_NEW_UPLOAD)
        tell_difference();
}

/* The steps that came while the distiller was making up its mind. */
static bool catch_up(size_t position)
{
    for (const struct step *step; (step = history_at(&history, position)) != NULL;
         position += step_size(step)) {
        struct expectation *expected = claim_find(&claim, step);
        if (!expected)
            return false;
        claim_advance(&claim, expected, step);
        if (step->kind != STEP_OPERATION &&
            !claim_takes_data(&claim, expected, &step->words[step_word_count(step) - DATA_WORDS]))
            return false;
    }
    return true;
}

/* Without a claim the app just stays recorded. */
static void start_comparing(void)
{
    size_t position;
    arena_free(&claim.arena);
    memset(&claim, 0, sizeof claim);
    for (size_t i = 0; i < RECENT_STEPS; i++)
        recent[i].expected = NULL;
    if (!claim_learn(&claim, &history, window, &position))
        return;
    if (!catch_up(position)) {
        record_again("commands or bytes that the frames before did not have", MISFIT_STEP);
        return;
    }
    is_comparing = true;
    next_frame_at = window.first + round_up(operation_count + 1 - window.first, window.length);
    frames_until_drop = claim.accumulates ? LONGEST_LOADING : 0;

    distiller_tell_watching();
}

static void hold_batch(void)
{
    held_start();
    batch_position = history.end;
    batch_operations = operation_count;
    batch_state = claim.state;
}

static void drop_batch(struct step **step)
{
    held_drop(
        (struct record_gap){operation_count - batch_operations, claim.is_unordered ? 0 : window.length});
    next_frame_at -= operation_count - batch_operations;
    (*step)->operations_before = operation_count = batch_operations;
    history.end = batch_position = max_size(batch_position, history.start);
    *step = memmove(history.bytes + history.end - history.start, *step, step_size(*step));
}

/* Rings and ping-pong buffers go on where they were, since only whole laps are dropped. */
static void begin_frame(struct step **step)
{
    if (frames_until_drop > 0 && (is_holding_back || !journal_is_half_full(&journal))) {
        frames_until_drop--;
    } else {
        if (is_holding_back)
            drop_batch(step);
        else
            hold_batch();
        frames_until_drop = claim.lap - 1;
    }
    next_frame_at += window.length;
}

/* Without frames, what can be dropped is whatever has brought all threads and cycles back to where they were.
 */
static void follow_entry_points(struct step **step)
{
    enum { LONGEST_DETOUR = 8 }; /* in windows */
    bool is_lost = operation_count - batch_operations > LONGEST_DETOUR * window.count * window.length;
    if (is_holding_back && claim.state == batch_state && operation_count > batch_operations) {
        drop_batch(step);
    } else if ((!is_holding_back || is_lost) && (*step)->kind == STEP_WRITE) {
        held_release();
        hold_batch();
    }
}

struct step *watch_begin_step(size_t word_count)
{
    if (!is_comparing && distiller_take_window(&window))
        start_comparing();
    struct step *step = recorder_check(history_reserve(&history, word_count));
    if (step)
        *step = (struct step){.operations_before = operation_count, .living_objects = living_objects};
    return step;
}

void watch_step(struct step *step)
{
    struct expectation *expected = watch_peek(step);
    if (has_untold_difference && step->kind != STEP_WRITE)
        tell_difference();
    if (expected) {
        claim_advance(&claim, expected, step);
        /* A frame begins with its uploads, and ends with its reads. */
        if (claim.is_unordered && !step->is_shared)
            follow_entry_points(&step);
        else if (!claim.is_unordered && operation_count >= next_frame_at && step->kind != STEP_READ)
            begin_frame(&step);
    }
    newest = (struct recent_step){0, history.end, expected};
    history.end += step_size(step);
    operation_count += step->kind == STEP_OPERATION;
}

void watch_name_step(uint64_t serial)
{
    newest.serial = serial;
    if (history_at(&history, newest.position)->kind != STEP_OPERATION)
        recent[newest_slot++ % RECENT_STEPS] = newest;
}

static const char *describe_misfit(const struct step *step)
{
    bool is_known = false;
    EACH (expected, claim.expectations)
        is_known |=
            (*expected)->shape == step->shape &&
            claim.rules[(*expected)->first_rule + 2 * (size_t)step->object_count].last == step_extent(step);
    if (step->kind != STEP_OPERATION)
        return is_known ? "a transfer at another point of the frame, or with other memory"
                        : "a transfer of a new kind or size";
    return is_known ? "a command with other scalars, offsets or objects, or at another point of the frame"
                    : "a command with a new kernel or new sizes";
}

struct expectation *watch_peek(const struct step *step)
{
    struct expectation *expected = is_comparing ? claim_find(&claim, step) : NULL;
    if (is_comparing && !expected)
        record_again(describe_misfit(step), step->kind == STEP_WRITE ? MISFIT_NEW_UPLOAD : MISFIT_STEP);
    return expected;
}

static const struct recent_step *find_recent(uint64_t serial)
{
    for (size_t age = 1; age <= min_size(newest_slot, RECENT_STEPS); age++)
        if (recent[(newest_slot - age) % RECENT_STEPS].serial == serial)
            return &recent[(newest_slot - age) % RECENT_STEPS];
    return NULL;
}

struct expectation *watch_expectation(uint64_t serial)
{
    const struct recent_step *step = is_comparing ? find_recent(serial) : NULL;
    return step ? step->expected : NULL;
}

struct data_needs watch_needs(const struct expectation *transfer)
{
    const struct rule *rules = data_rules(&claim, transfer);
    bool change = rules[DATA_CHANGE].kind != RULE_FREE;
    return (struct data_needs){change || rules[DATA_DIGEST].kind != RULE_FREE || rules[DATA_DIGEST].is_source,
                               change, rules[DATA_PART].kind != RULE_FREE};
}

bool watch_wants_bytes(bool of_reads)
{
    return !is_comparing || (of_reads ? claim.has_parts : claim.has_pieces);
}

bool watch_takes(struct expectation *transfer, const uint64_t *words)
{
    bool fits = claim_takes_data(&claim, transfer, words);
    if (!fits)
        record_again("an upload of other bytes than before", MISFIT_BYTES);
    return fits;
}

void watch_note_bytes(uint64_t serial, const struct host_bytes *bytes)
{
    const struct recent_step *known = command_id(serial) ? find_recent(serial) : NULL;
    struct step *step = known ? history_at(&history, known->position) : NULL;
    if (!step)
        return;
    step->blob = bytes->is_stand_in ? 0 : bytes->blob;
    memcpy(&step->words[step_word_count(step) - DATA_WORDS], bytes->words, sizeof bytes->words);
}
