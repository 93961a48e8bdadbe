#include "trial/race.h"

#include "base/clock.h"
#include "base/number.h"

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

static struct timing judge(const double *seconds, const double *first, size_t rounds)
{
    double ratios[MAX_ROUNDS], wins = 0, count = (double)rounds;
    for (size_t round = 0; round < rounds; round++) {
        ratios[round] = seconds[round] / first[round];
        wins += ratios[round] < 1;
    }
    double ratio = median(ratios, rounds), needed = fmin(count, count / 2 + SIGN_TEST * sqrt(count));
    /* A few rounds can all go one way by chance, so then the difference must be large. */
    double margin = rounds < USUAL_ROUNDS ? PLAIN_GAIN / 2 : MIN_GAIN;
    return (struct timing){median(seconds, rounds), ratio, ratio < 1 - margin && wins >= needed,
                           ratio > 1 + margin && count - wins >= needed};
}

static thneed_status time_turn(contestant_runner *run, void *data, size_t contestant, size_t times,
                               double *seconds)
{
    double start = clock_seconds();
    TRY(run(data, contestant, times));
    *seconds = (clock_seconds() - start) / (double)times;
    return THNEED_OK;
}

static bool is_settled(double (*seconds)[MAX_ROUNDS], size_t count, size_t rounds)
{
    bool is = rounds >= (seconds[0][0] > LONG_TURN_SECONDS ? 1 : MIN_ROUNDS);
    for (size_t i = 1; i < count && is; i++) {
        struct timing timing = judge(seconds[i], seconds[0], rounds);
        double margin = rounds < USUAL_ROUNDS ? 4 * PLAIN_GAIN : PLAIN_GAIN;
        is = (timing.is_faster || timing.is_slower) && fmax(timing.ratio, 1 / timing.ratio) > 1 + margin;
    }
    return is;
}

thneed_status run_race(struct arena *arena, contestant_runner *run, void *data, size_t count, double limit,
                       struct timing *timings)
{
    double(*seconds)[MAX_ROUNDS] = arena_allocate(arena, count, sizeof *seconds);
    /* All get as many repeats: each turn ends in one wait, which would weigh more on fewer. */
    size_t repeats = MAX_REPEATS, rounds = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(time_turn(run, data, i, 1, &seconds[i][0])); /* the driver may compile now */
        if (seconds[i][0] < 5 * LONG_TURN_SECONDS)
            TRY(time_turn(run, data, i, 1, &seconds[i][0]));
        repeats = (size_t)fmin(ceil(TURN_SECONDS / seconds[i][0]), (double)repeats);
    }
    for (double start = clock_seconds(); rounds < MAX_ROUNDS && !is_settled(seconds, count, rounds);
         rounds++) {
        if (rounds >= MIN_ROUNDS && clock_seconds() - start > limit * (rounds < USUAL_ROUNDS ? 3 : 1))
            break;
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (turn + rounds) % count;
            TRY(time_turn(run, data, i, repeats, &seconds[i][rounds]));
        }
    }
    for (size_t i = 0; i < count; i++)
        timings[i] = judge(seconds[i], seconds[0], rounds);
    return THNEED_OK;
}
