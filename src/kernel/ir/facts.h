/* Arithmetic on what is known of integers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct fact {
    bool is_seen;
    bool varies;          /* else it is its value in member 0, plus step * member, wrapping around */
    int64_t step;         /* in bytes for a pointer */
    bool is_exact;        /* as a signed number, it does not wrap around from member to member */
    int64_t low, high;    /* as a signed number, in all work-items; a truth value is 0 or 1 */
    int64_t unit, excess; /* in member 0 it is a multiple of unit, plus 0 to excess */
};

static inline bool is_uniform(const struct fact *fact)
{
    return !fact->varies && fact->step == 0;
}

static inline bool is_constant(const struct fact *fact)
{
    return fact->is_seen && fact->low == fact->high;
}

/* Operands that these cannot relate give a value that varies. */
struct fact fact_unknown(unsigned bits, bool is_uniform);
struct fact fact_constant(unsigned bits, uint64_t number);
struct fact fact_binary(const char *name, unsigned bits, bool cannot_overflow, struct fact a, struct fact b,
                        size_t count);
struct fact fact_cast(const char *name, unsigned from, unsigned to, struct fact a);
struct fact fact_compare(const char *predicate, struct fact a, struct fact b);
/* Of min, or else of max. */
struct fact fact_extreme(unsigned bits, bool is_min, bool is_unsigned, struct fact a, struct fact b);
/* Of a value that is one of the two, by a choice that the whole family shares. */
struct fact fact_either(struct fact a, struct fact b);
