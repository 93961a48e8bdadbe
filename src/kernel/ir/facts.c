#include "kernel/ir/analyses.h"

#include <stdlib.h>
#include <string.h>

/* Bounds and steps beyond this count as unknown, so that sums of them cannot overflow. */
static const int64_t HUGE_NUMBER = INT64_C(1) << 61;

static bool is(const char *name, const char *other)
{
    return strcmp(name, other) == 0;
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : llabs(a);
}

static int64_t times(int64_t a, int64_t b)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product))
        return (a < 0) == (b < 0) ? HUGE_NUMBER : -HUGE_NUMBER;
    return larger(-HUGE_NUMBER, smaller(product, HUGE_NUMBER));
}

static bool is_huge(int64_t number)
{
    return number <= -HUGE_NUMBER || number >= HUGE_NUMBER;
}

static int64_t wrapped(unsigned bits, uint64_t number)
{
    return bits == 1 ? (int64_t)(number & 1) : (int64_t)(number << (64 - bits)) >> (64 - bits);
}

struct fact fact_unknown(unsigned bits, bool is_uniform)
{
    int64_t bound = bits > 32 ? HUGE_NUMBER : (INT64_C(1) << bits) / 2;
    return (struct fact){true,
                         !is_uniform,
                         .is_exact = is_uniform,
                         .low = bits == 1 ? 0 : -bound,
                         .high = bits > 32 || bits == 1 ? bound : bound - 1,
                         .unit = 1};
}

struct fact fact_constant(unsigned bits, uint64_t number)
{
    int64_t value = wrapped(bits, number);
    if (is_huge(value))
        return fact_unknown(bits, true);
    return (struct fact){true, .is_exact = true, .low = value, .high = value, .unit = llabs(value)};
}

static bool is_unbounded(unsigned bits, struct fact fact)
{
    struct fact all = fact_unknown(bits, true);
    return fact.low <= all.low || fact.high >= all.high;
}

/* From a fact about the result with no limit to its bits. */
static struct fact fitted(unsigned bits, struct fact fact, bool cannot_overflow)
{
    struct fact all = fact_unknown(bits, true);
    bool fits = fact.low >= all.low && fact.high <= all.high && !is_huge(fact.low) && !is_huge(fact.high);
    if (fact.low == fact.high && !is_huge(fact.low))
        return fact_constant(bits, (uint64_t)fact.low);
    fact.varies |= is_huge(fact.step) || (bits == 1 && fact.step);
    fact.is_exact &= (fits || cannot_overflow) && wrapped(bits, (uint64_t)fact.step) == fact.step;
    fact.step = fact.varies ? 0 : wrapped(bits, (uint64_t)fact.step);
    if (!fits) {
        fact.low = all.low;
        fact.high = all.high;
    }
    if (!fits || fact.varies || is_huge(fact.unit) || is_huge(fact.excess)) {
        fact.unit = 1;
        fact.excess = 0;
    }
    fact.is_exact = !fact.varies && (fact.is_exact || fact.step == 0);
    return fact;
}

static struct fact sum(struct fact a, struct fact b)
{
    bool is_bounded = !is_huge(a.low) && !is_huge(a.high) && !is_huge(b.low) && !is_huge(b.high);
    return (struct fact){true,
                         a.varies || b.varies,
                         a.step + b.step,
                         a.is_exact && b.is_exact,
                         is_bounded ? a.low + b.low : -HUGE_NUMBER,
                         is_bounded ? a.high + b.high : HUGE_NUMBER,
                         common_divisor(a.unit, b.unit),
                         a.excess + b.excess};
}

static struct fact product(struct fact a, struct fact b)
{
    if (is_constant(&a) && !is_constant(&b))
        return product(b, a);
    int64_t corners[] = {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low),
                         times(a.high, b.high)};
    struct fact fact = fact_unknown(64, is_uniform(&a) && is_uniform(&b));
    fact.low = smaller(smaller(corners[0], corners[1]), smaller(corners[2], corners[3]));
    fact.high = larger(larger(corners[0], corners[1]), larger(corners[2], corners[3]));
    if (!is_constant(&b))
        return fact;
    fact.varies = a.varies;
    fact.step = times(a.step, b.low);
    fact.is_exact = a.is_exact;
    if (b.low > 0) {
        fact.unit = times(a.unit, b.low);
        fact.excess = times(a.excess, b.low);
    }
    return fact;
}

/* Whether no multiple of the divisor lies between two members of a family. */
static bool stays_within(struct fact a, int64_t divisor, size_t count)
{
    return a.is_exact && a.step >= 0 &&
           a.excess + times(a.step, (int64_t)count - 1) < common_divisor(a.unit, divisor);
}

/* Both for a positive divisor. The quotient rounds down, and the remainder is of a number that is not
 * negative. */
static struct fact quotient(struct fact a, int64_t divisor, size_t count)
{
    struct fact fact = fact_unknown(64, is_uniform(&a) || stays_within(a, divisor, count));
    if (!is_huge(a.low) && !is_huge(a.high)) {
        fact.low = a.low / divisor - (a.low % divisor < 0);
        fact.high = a.high / divisor - (a.high % divisor < 0);
    }
    if (a.is_exact && a.step % divisor == 0) {
        fact.varies = false;
        fact.is_exact = true;
        fact.step = a.step / divisor;
    }
    if (a.unit % divisor == 0) {
        fact.unit = a.unit / divisor;
        fact.excess = a.excess / divisor;
    }
    return fact;
}

static struct fact remainder_of(struct fact a, int64_t divisor, size_t count)
{
    if (a.high < divisor)
        return a;
    struct fact fact = fact_unknown(64, a.is_exact && a.step % divisor == 0);
    fact.low = 0;
    fact.high = divisor - 1;
    if (stays_within(a, divisor, count))
        return (struct fact){true,    false, a.step, true, 0, fact.high, common_divisor(a.unit, divisor),
                             a.excess};
    return fact;
}

static bool is_power_of_two(int64_t number)
{
    return number > 0 && (number & (number - 1)) == 0;
}

static struct fact bitwise(const char *name, unsigned bits, struct fact a, struct fact b, size_t count)
{
    struct fact fact = fact_unknown(bits, is_uniform(&a) && is_uniform(&b));
    uint64_t x = (uint64_t)a.low, y = (uint64_t)b.low;
    if (is_constant(&a) && is_constant(&b))
        return fact_constant(bits, is(name, "and") ? x & y : is(name, "or") ? x | y : x ^ y);
    if (is_constant(&a))
        return bitwise(name, bits, b, a, count);
    if (is_constant(&b) && bits == 1 && !is(name, "xor"))
        return b.low == is(name, "or") ? b : a;
    if (is(name, "and") && is_constant(&b) && a.low >= 0 && is_power_of_two(b.low + 1))
        return remainder_of(a, b.low + 1, count);
    if (is(name, "and") && is_constant(&b) && a.low >= 0 && is_power_of_two(-b.low))
        return product(quotient(a, -b.low, count), fact_constant(64, -y));
    int64_t common = a.is_exact && a.excess == 0 ? common_divisor(a.unit, a.step) : 1;
    if (is(name, "or") && b.low >= 0 && b.high < (common & -common))
        return sum(a, b);
    if (is(name, "and") && b.low >= 0) {
        fact.low = 0;
        fact.high = b.high;
    }
    return fact;
}

static struct fact unlimited(const char *name, unsigned bits, struct fact a, struct fact b, size_t count)
{
    if (is(name, "and") || is(name, "or") || is(name, "xor"))
        return bitwise(name, bits, a, b, count);
    bool is_shift = strstr(name, "sh");
    if (is_shift && is_constant(&b) && b.low >= 0 && b.low < smaller(bits, 60))
        b = fact_constant(64, UINT64_C(1) << b.low);
    else if (is_shift || bits == 1)
        return fact_unknown(bits, is_uniform(&a) && is_uniform(&b));
    if (is(name, "add"))
        return sum(a, b);
    if (is(name, "sub"))
        return sum(a, product(b, fact_constant(64, UINT64_MAX)));
    if (is(name, "mul") || is(name, "shl"))
        return product(a, b);
    if (!is_constant(&b) || b.low <= 0 || (a.low < 0 && !is(name, "ashr")))
        return fact_unknown(bits, is_uniform(&a) && is_uniform(&b));
    if (!strstr(name, "rem"))
        return quotient(a, b.low, count);
    return is_constant(&a) ? fact_constant(bits, (uint64_t)(a.low % b.low)) : remainder_of(a, b.low, count);
}

struct fact fact_binary(const char *name, unsigned bits, bool cannot_overflow, struct fact a, struct fact b,
                        size_t count)
{
    /* The compiler's promise covers only results that are used, so it counts only where bounds
     * tell nothing. */
    bool is_trusted = cannot_overflow && (is(name, "add") || is(name, "sub")) &&
                      (is_unbounded(bits, a) || is_unbounded(bits, b));
    return fitted(bits, unlimited(name, bits, a, b, count), is_trusted);
}

struct fact fact_cast(const char *name, unsigned from, unsigned to, struct fact a)
{
    if (is(name, "sext") && from == 1)
        a = product(a, fact_constant(64, UINT64_MAX));
    if (is(name, "zext") && a.low < 0) {
        uint64_t mask = (UINT64_C(1) << from) - 1;
        struct fact fact = fact_unknown(to, is_uniform(&a));
        fact.low = 0;
        fact.high = (int64_t)mask;
        return is_constant(&a) ? fact_constant(to, (uint64_t)a.low & mask) : fact;
    }
    a.varies |= to > from && !a.is_exact;
    return to == from ? a : fitted(to, a, false);
}

struct fact fact_compare(const char *predicate, struct fact a, struct fact b)
{
    struct fact open = fact_unknown(1, is_uniform(&a) && is_uniform(&b));
    if (is_huge(a.low) || is_huge(a.high) || is_huge(b.low) || is_huge(b.high))
        return open;
    bool is_below = a.high < b.low, is_above = b.high < a.low;
    if (is(predicate, "eq") || is(predicate, "ne")) {
        bool is_equal = is_constant(&a) && is_constant(&b) && a.low == b.low;
        return is_below || is_above || is_equal ? fact_constant(1, is_equal == is(predicate, "eq")) : open;
    }
    if (*predicate == 'u' && (a.low < 0 || b.low < 0))
        return open;
    /* a >= b is the opposite of a < b, and a <= b that of a > b. */
    bool is_strict = predicate[2] == 't', asks_below = (predicate[1] == 'l') == is_strict;
    if (asks_below ? is_below : is_above)
        return fact_constant(1, is_strict);
    return (asks_below ? a.low >= b.high : a.high <= b.low) ? fact_constant(1, !is_strict) : open;
}

struct fact fact_extreme(unsigned bits, bool is_min, bool is_unsigned, struct fact a, struct fact b)
{
    struct fact fact = fact_unknown(bits, is_uniform(&a) && is_uniform(&b));
    if ((is_unsigned && (a.low < 0 || b.low < 0)) || is_huge(a.low) || is_huge(a.high) || is_huge(b.low) ||
        is_huge(b.high))
        return fact;
    if (a.high <= b.low || b.high <= a.low)
        return (a.high <= b.low) == is_min ? a : b;
    fact.low = is_min ? smaller(a.low, b.low) : larger(a.low, b.low);
    fact.high = is_min ? smaller(a.high, b.high) : larger(a.high, b.high);
    return fact;
}

struct fact fact_either(struct fact a, struct fact b)
{
    if (!a.is_seen || !b.is_seen)
        return a.is_seen ? a : b;
    bool varies = a.varies || b.varies || a.step != b.step;
    return (struct fact){true,
                         varies,
                         varies ? 0 : a.step,
                         !varies && a.is_exact && b.is_exact,
                         smaller(a.low, b.low),
                         larger(a.high, b.high),
                         varies ? 1 : common_divisor(a.unit, b.unit),
                         varies ? 0 : larger(a.excess, b.excess)};
}
