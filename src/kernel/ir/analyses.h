/* What follows from a kernel's values. */
#pragma once

#include "graph/model.h"
#include "kernel/ir/ir.h"

/* Where pointers lead, and what is done through them. */
struct access_site {
    const struct value *pointer; /* or an image */
    bool writes;
    /* At most one of these is set. With none, it may touch anything that the pointer leads to. */
    size_t size;
    const struct value *size_operand, *pixel;
};

enum { MAX_SITES = 16 };

size_t value_access_sites(const struct value *value, struct access_site sites[MAX_SITES]);

/* Follows the pointers and fills in the kernel's flags. */
THNEED_CHECKED thneed_status ir_describe(struct kernel *kernel);

/* Which of a kernel's values are the same in every frame, whatever memory holds. What a run shows of these
 * values, it shows for every input. */
struct dependence {
    bool *is_fixed;        /* for each value: it follows from ids, sizes and recorded scalars alone */
    bool *is_uncertain;    /* for each block: data decides whether or how often it runs */
    size_t *postdominator; /* for each block, the nearest that every path from it reaches, or NONE */
};

THNEED_CHECKED thneed_status find_dependence(struct arena *arena, const struct kernel *kernel,
                                             const struct launch *launch, struct dependence *dependence);
/* Whether data decides where the block goes on to. */
bool leaves_by_data(const struct kernel *kernel, const struct dependence *dependence, size_t block);
/* Sets is_reached for the blocks that follow from this one while `through` holds for them, and for itself. */
void reach_blocks(const struct kernel *kernel, size_t block, const bool *through, bool *is_reached);
/* With sizes that are given, and that divide the global ones. */
bool has_whole_groups(const struct launch *launch);

/* Arithmetic on what is known of integers. */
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

/* How a kernel's values differ among the work-items of a family, which one work-item can then stand in for.
 *
 * On its axis, a family has the ids  high * stride * count + member * stride + low,  for member from 0 to
 * count. */
struct family {
    size_t axis, stride, count;
    /* Then it is the only family on its axis, has a stride of 1 and begins at `start`. The other ids are its
     * border. */
    bool is_interior;
    size_t start;
};

struct lanes {
    struct family family;
    struct fact *facts; /* for each value */
    bool *is_live;      /* for each block: some work-item may get there */
};

/* extent is the launch's global size, or less. False if the members may branch apart. */
bool find_lanes(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                const size_t extent[3], struct family family, struct lanes *lanes);
bool is_target_live(const struct lanes *lanes, const struct value *branch, size_t place);

/* Whether a kernel could round differently once the compiler knows its integer scalars and its ids. A run
 * shows that only if the result reaches memory, which may take a rare input. */

/* What in the kernel is at risk, or NULL. Floating-point scalars must stay unknown to the compiler. */
const char *find_rounding_risk(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                               const char *options, bool divides_exactly);
/* Whether it may store what the compiler knows, and so pass it on to a kernel that it is fused with. */
bool stores_known_values(struct arena *arena, const struct kernel *kernel);

/* Where the axes of a launch are those of an array, as in most kernels for pictures. */

bool has_loop(const struct kernel *kernel);
/* Of the port, which is that argument. Gives the rank, or 0. */
size_t find_grid_shape(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                       size_t argument, const thneed_port *port, size_t shape[MAX_RANK]);
