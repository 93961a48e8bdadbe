#include "trial/race.h"

#include "base/clock.h"
#include "base/number.h"
#include "trial/child.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_ROUNDS = 3, USUAL_ROUNDS = 9, MAX_ROUNDS = 61, MAX_REPEATS = 200 };
static const double TURN_SECONDS = 1e-3, LONG_TURN_SECONDS = 0.1, MIN_GAIN = 0.03, PLAIN_GAIN = 0.25;
/* Half of the z-score that the count of wins must reach. */
static const double SIGN_TEST = 1.4;

static double median(const double *numbers, size_t count)
{
    double sorted[MAX_ROUNDS];
    memcpy(sorted, numbers, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    return sorted[count / 2];
}

struct rounds {
    double seconds[CONTESTANT_COUNT][MAX_ROUNDS];
    size_t count;
};

static struct race_result judge(const struct rounds *rounds)
{
    const double *baseline = rounds->seconds[BASELINE], *candidate = rounds->seconds[CANDIDATE];
    double ratios[MAX_ROUNDS], wins = 0, count = (double)rounds->count;
    for (size_t round = 0; round < rounds->count; round++) {
        ratios[round] = candidate[round] / baseline[round];
        wins += ratios[round] < 1;
    }
    double ratio = median(ratios, rounds->count), needed = fmin(count, count / 2 + SIGN_TEST * sqrt(count));
    /* A few rounds can all go one way by chance, so then the difference must be large. */
    double margin = rounds->count < USUAL_ROUNDS ? PLAIN_GAIN / 2 : MIN_GAIN;
    return (struct race_result){{median(baseline, rounds->count), median(candidate, rounds->count)},
                                ratio,
                                .is_faster = ratio < 1 - margin && wins >= needed,
                                .is_slower = ratio > 1 + margin && count - wins >= needed};
}

static bool is_settled(const struct rounds *rounds)
{
    if (rounds->count < (rounds->seconds[BASELINE][0] > LONG_TURN_SECONDS ? 1 : MIN_ROUNDS))
        return false;
    struct race_result result = judge(rounds);
    double margin = rounds->count < USUAL_ROUNDS ? 4 * PLAIN_GAIN : PLAIN_GAIN;
    return (result.is_faster || result.is_slower) && fmax(result.ratio, 1 / result.ratio) > 1 + margin;
}

static thneed_status time_turn(const struct race *race, void *prepared, enum contestant contestant,
                               size_t times, struct rounds *rounds)
{
    double start = clock_seconds();
    TRY(race->run(prepared, contestant, times));
    rounds->seconds[contestant][rounds->count] = (clock_seconds() - start) / (double)times;
    return THNEED_OK;
}

static thneed_status race_in_child(struct context *context, const void *data, FILE *reply)
{
    const struct race *race = data;
    void *prepared;
    TRY(race->prepare(context, race->data, &prepared));
    struct rounds rounds = {0};
    /* Both get as many repeats: each turn ends in one wait, which would weigh more on fewer. */
    size_t repeats = MAX_REPEATS;
    for (enum contestant contestant = BASELINE; contestant < CONTESTANT_COUNT; contestant++) {
        TRY(time_turn(race, prepared, contestant, 1, &rounds)); /* the driver may compile now */
        if (rounds.seconds[contestant][0] < 5 * LONG_TURN_SECONDS)
            TRY(time_turn(race, prepared, contestant, 1, &rounds));
        repeats = (size_t)fmin(ceil(TURN_SECONDS / rounds.seconds[contestant][0]), (double)repeats);
    }
    for (double start = clock_seconds(); rounds.count < MAX_ROUNDS && !is_settled(&rounds); rounds.count++) {
        double limit = race->seconds * (rounds.count < USUAL_ROUNDS ? 3 : 1);
        if (rounds.count >= MIN_ROUNDS && clock_seconds() - start > limit)
            break;
        for (size_t turn = 0; turn < CONTESTANT_COUNT; turn++)
            TRY(time_turn(race, prepared, (turn + rounds.count) % CONTESTANT_COUNT, repeats, &rounds));
    }
    struct race_result result = judge(&rounds);
    REPLY_PUT(reply, result);
    return THNEED_OK;
}

thneed_status race_run(struct arena *arena, const char *device, double timeout, const struct race *race,
                       struct race_result *result)
{
    struct bytes reply;
    TRY(child_run(device, timeout, race_in_child, race, arena, &reply));
    REPLY_TAKE(&reply, *result);
    return THNEED_OK;
}
