#include "graph/fitting.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_DIVISOR = 1024, LARGEST_DENOMINATOR = 256, LONGEST_CYCLE = 1 << 16 };
/* The format's numbers are exact up to here. */
static const int64_t LARGEST_NUMBER = (int64_t)1 << 48;

typedef LIST(struct point) point_list; /* by x, each once */

static bool gives_all(const struct fitting *fitting, const struct formula *formula)
{
    uint8_t value[sizeof(uint64_t)];
    EACH (sample, fitting->samples) {
        formula_evaluate(formula, sample->value, (uint64_t)sample->x, value);
        if (memcmp(value, sample->value.data, sample->value.size) != 0)
            return false;
    }
    return llabs(formula->scale) < LARGEST_NUMBER && llabs(formula->bias) < LARGEST_NUMBER;
}

static double scaled_value(struct bytes value, size_t denominator)
{
    union {
        float single;
        double real;
    } number;
    memcpy(&number, value.data, value.size);
    return (value.size == sizeof number.single ? number.single : number.real) * (double)denominator;
}

/* Floating-point values count only as exact multiples of a small power of two. */
static bool find_denominator(const struct fitting *fitting, struct formula *formula)
{
    formula->denominator = fitting->type >= THNEED_TYPE_FLOAT32;
    EACH (sample, fitting->samples)
        while (formula->denominator) {
            double value = scaled_value(sample->value, formula->denominator);
            if (value > -0x1p24 && value < 0x1p24 && value == (double)(int32_t)value)
                break;
            if ((formula->denominator *= 2) > LARGEST_DENOMINATOR)
                return false;
        }
    return true;
}

static int compare_points(const void *one, const void *other)
{
    const struct point *a = one, *b = other;
    return a->x < b->x ? -1 : a->x > b->x;
}

/* With the formula's shift and modulo applied. Empty if one x has two values, or some are huge. */
static point_list list_points(const struct fitting *fitting, const struct formula *formula)
{
    point_list points = {.items = fitting->room};
    EACH (sample, fitting->samples) {
        unsigned unused = 64 - 8 * (unsigned)sample->value.size;
        int64_t x = sample->x + (int64_t)formula->shift;
        int64_t y = formula->denominator
                        ? (int64_t)scaled_value(sample->value, formula->denominator)
                        : (int64_t)(number_in(sample->value.data, sample->value.size) << unused) >> unused;
        if (x < 0 || x > UINT32_MAX || y <= -LARGEST_NUMBER || y >= LARGEST_NUMBER)
            return (point_list){0};
        points.items[points.count++] = (struct point){formula->modulo ? x % (int64_t)formula->modulo : x, y};
    }
    qsort(points.items, points.count, sizeof *points.items, compare_points);
    size_t kept = 1;
    EACH (point, points)
        if (point->x != points.items[kept - 1].x)
            points.items[kept++] = *point;
        else if (point->y != points.items[kept - 1].y)
            return (point_list){0};
    points.count = kept;
    return points;
}

static size_t count_levels(point_list points)
{
    size_t count = points.count > 0;
    for (size_t i = 1; i < points.count; i++)
        count += points.items[i].y != points.items[i - 1].y;
    return count;
}

static void pass_through(struct formula *formula, struct point point)
{
    formula->bias = (int64_t)((uint64_t)point.y -
                              (uint64_t)(point.x / (int64_t)formula->divisor) * (uint64_t)formula->scale);
}

static bool fit_line(const struct fitting *fitting, point_list points, struct formula *formula)
{
    if (points.count < 2)
        return false;
    const struct point *first = points.items;
    formula->divisor = 1;
    formula->scale = (first[1].y - first->y) / (first[1].x - first->x);
    pass_through(formula, *first);
    return gives_all(fitting, formula) && formula->scale &&
           (points.count > 2 || formula->modulo || (fitting->is_size && !formula->bias));
}

/* The shifts with which x / divisor takes the points' steps. */
static struct point find_shifts(point_list points, int64_t scale, int64_t divisor)
{
    struct point range = {INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < points.count && range.x <= range.y; i++) {
        int64_t low = (points.items[i].y - points.items[0].y) / scale * divisor - points.items[i].x;
        range = (struct point){low > range.x ? low : range.x,
                               low + divisor - 1 < range.y ? low + divisor - 1 : range.y};
    }
    return range;
}

static bool take_stairs(const struct fitting *fitting, struct point first, int64_t divisor, int64_t shift,
                        struct formula *formula)
{
    formula->divisor = (size_t)divisor;
    formula->shift = (size_t)((shift % divisor + divisor) % divisor);
    pass_through(formula, (struct point){first.x + (int64_t)formula->shift, first.y});
    return gives_all(fitting, formula);
}

static bool fit_stairs(const struct fitting *fitting, point_list points, struct formula *formula)
{
    int64_t scale = 0;
    for (size_t i = 1; i < points.count; i++)
        for (int64_t step = points.items[i].y - points.items[i - 1].y, rest; step;
             scale = step, step = rest) {
            if (step < 0)
                return false;
            rest = scale % step;
        }
    if (scale <= 0)
        return false;
    formula->scale = scale;
    /* One step alone is no rule, unless it is to the next work-group. */
    if (fitting->is_size && scale <= LARGEST_DIVISOR &&
        (count_levels(points) > 2 || (size_t)scale == fitting->group)) {
        struct point range = find_shifts(points, scale, scale);
        int64_t rounding_up = range.y - ((range.y + 1) % scale + scale) % scale;
        if (range.x <= range.y && (range.x == range.y || rounding_up >= range.x) &&
            take_stairs(fitting, points.items[0], scale, range.x == range.y ? range.x : rounding_up, formula))
            return true;
    }
    struct point found = {0};
    size_t choices = 0;
    for (int64_t divisor = 2; count_levels(points) > 2 && divisor <= LARGEST_DIVISOR && choices <= 1;
         divisor++) {
        struct point range = find_shifts(points, scale, divisor);
        choices += range.x <= range.y ? (size_t)(range.y - range.x + 1) : 0;
        found = range.x <= range.y ? (struct point){divisor, range.x} : found;
    }
    return choices == 1 && take_stairs(fitting, points.items[0], found.x, found.y, formula);
}

/* A counter that wraps, or a flag. The wrap is at or just before one of the first changes of slope. */
static bool fit_cycle(const struct fitting *fitting, point_list points, struct formula *formula)
{
    enum { MOST_TURNS = 4 };
    int64_t turns[MOST_TURNS];
    size_t count = 0;
    const struct point *at = points.items;
    for (size_t i = 1; i + 1 < points.count && count < MOST_TURNS; i++)
        if (at[i].y - at[i - 1].y != at[i + 1].y - at[i].y)
            turns[count++] = at[i].x;
    if (!count)
        return false;
    size_t period = 2;
    for (size_t i = period; i < points.count && period < LONGEST_CYCLE;)
        i = at[i].y == at[i - period].y ? i + 1 : ++period;
    int64_t modulo = period + 1 < points.count ? at[period].x - at[0].x : 0;
    for (size_t i = 0; modulo > 1 && i < 2 * count; i++) {
        formula->modulo = (size_t)modulo;
        formula->shift = (size_t)(modulo - 1 - (turns[i / 2] - (int64_t)(i % 2) + modulo) % modulo);
        point_list lap = list_points(fitting, formula);
        if (lap.count > 2 && fit_line(fitting, lap, formula))
            return true;
        /* A flag that the data sets may do so twice at any distance. */
        size_t set = 0;
        EACH (point, points)
            set += (point->x + (int64_t)formula->shift) % modulo == modulo - 1;
        if (lap.count < 2 || set < (modulo == 2 ? 4 : 3))
            continue;
        formula->divisor = (size_t)modulo - 1;
        formula->bias = lap.items[0].y;
        formula->scale = LAST(lap).y - formula->bias;
        if (gives_all(fitting, formula))
            return true;
    }
    return false;
}

static bool differs_at_zero_only(const struct fitting *fitting, struct formula *formula)
{
    enum { FEWEST_LATER = 3 };
    struct bytes first = fitting->samples.items[0].value, later = {0};
    size_t count = 0;
    EACH (sample, fitting->samples) {
        later = later.data || !sample->x ? later : sample->value;
        if (!bytes_equal(sample->value, sample->x ? later : first))
            return false;
        count += sample->x > 0;
    }
    formula->later = later;
    return fitting->samples.items[0].x == 0 && count >= FEWEST_LATER;
}

static bool equals_x(const struct fitting *fitting, struct formula *formula)
{
    enum { DISTINCT_VALUES = 3 };
    int64_t seen[DISTINCT_VALUES];
    size_t count = 0;
    bool is_large = false;
    EACH (sample, fitting->samples) {
        size_t same = 0;
        while (same < count && seen[same] != sample->x)
            same++;
        if (same == count && count < DISTINCT_VALUES)
            seen[count++] = sample->x;
        is_large |= (uint64_t)sample->x > UINT16_MAX;
    }
    formula->scale = 1;
    return count + is_large >= DISTINCT_VALUES && gives_all(fitting, formula);
}

bool fit_formula(const struct fitting *fitting, struct formula *formula)
{
    const struct formula blank = {.divisor = 1};
    if (fitting->samples.count < 2)
        return false;
    *formula = blank;
    if (fitting->x_counts && !fitting->is_size && differs_at_zero_only(fitting, formula))
        return true;
    size_t size = fitting->samples.items[0].value.size;
    *formula = blank;
    if (size > sizeof(uint64_t))
        return false;
    if (!fitting->x_counts && equals_x(fitting, formula))
        return true;
    if (fitting->must_equal || fitting->type == THNEED_TYPE_FLOAT16 ||
        (fitting->type > THNEED_TYPE_FLOAT16 &&
         size != (fitting->type == THNEED_TYPE_FLOAT32 ? sizeof(float) : sizeof(double))))
        return false;
    bool is_whole = find_denominator(fitting, formula);
    /* Any two values will do for a flag, as their bits. */
    formula->denominator = is_whole ? formula->denominator : 0;
    point_list points = list_points(fitting, formula);
    if (is_whole && (fit_line(fitting, points, formula) || fit_stairs(fitting, points, formula)))
        return true;
    formula->shift = 0;
    return fitting->x_counts && fit_cycle(fitting, points, formula);
}
