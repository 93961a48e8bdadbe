#include "kernel/ir/analyses.h"

enum { MAX_ROUNDS = 50 };

struct finder {
    const struct kernel *kernel;
    const struct launch *launch;
    const size_t *extent;
    struct lanes *lanes;
};

static struct fact fact_of(const struct finder *finder, const struct value *value)
{
    return finder->lanes->facts[value->index];
}

static bool is_scalar_integer(const struct value *value)
{
    return value->type.kind == TYPE_INTEGER && value->type.length == 1;
}

static struct fact unknown_fact(const struct value *value, bool is_uniform)
{
    return fact_unknown(is_scalar_integer(value) ? value->type.bits : 64, is_uniform);
}

static struct fact query_fact(const struct finder *finder, const struct value *query)
{
    const struct launch *launch = finder->launch;
    struct family family = finder->lanes->family;
    size_t axis = query->number;
    struct fact id = {true, .is_exact = true, .high = (int64_t)finder->extent[axis] - 1, .unit = 1};
    if (axis == family.axis && family.count > 1) {
        id.step = (int64_t)family.stride;
        id.unit = family.stride * family.count == finder->extent[axis] ? 0 : id.step * (int64_t)family.count;
        id.excess = id.step - 1;
    }
    if (axis == family.axis && family.is_interior) {
        id.low = id.unit = (int64_t)family.start;
        id.high = id.low + (int64_t)family.count - 1;
    }
    struct fact offset = fact_constant(64, launch->offset[axis]);
    struct fact global = fact_constant(64, max_size(launch->global[axis], 1));
    struct fact local = fact_constant(64, max_size(launch->local[axis], 1));
    if (is_named(query, "get_global_id"))
        return fact_binary("add", 64, false, id, offset, family.count);
    if (strstr(query->name, "_id"))
        return fact_binary(is_named(query, "get_local_id") ? "urem" : "udiv", 64, false, id, local,
                           family.count);
    if (is_named(query, "get_num_groups"))
        return fact_binary("udiv", 64, false, global, local, family.count);
    return is_named(query, "get_global_size")  ? global
           : is_named(query, "get_local_size") ? local
           : is_named(query, "get_work_dim")   ? fact_constant(32, launch->dimensions)
                                               : offset;
}

static struct fact parameter_fact(const struct finder *finder, const struct value *parameter)
{
    const struct argument *argument = &finder->launch->arguments.items[parameter->number];
    uint64_t number = 0;
    if (argument->kind != ARGUMENT_SCALAR || !is_scalar_integer(parameter))
        return unknown_fact(parameter, true);
    memcpy(&number, argument->scalar.data, min_size(argument->scalar.size, sizeof number));
    return fact_constant(parameter->type.bits, number);
}

bool is_target_live(const struct lanes *lanes, const struct value *branch, size_t place)
{
    const struct fact *condition = branch->operands.count ? &lanes->facts[OPERAND(branch, 0)->index] : NULL;
    if (!lanes->is_live[branch->block] || !condition || !is_constant(condition))
        return lanes->is_live[branch->block];
    size_t taken = 0;
    for (size_t i = 1; i < branch->operands.count; i++) {
        const struct fact *label = &lanes->facts[OPERAND(branch, i)->index];
        taken = is_constant(label) && label->low == condition->low ? i : taken;
    }
    return taken == place;
}

static bool is_edge_live(const struct finder *finder, size_t from, size_t to)
{
    const struct value *branch = terminator(finder->kernel, from);
    EACH (target, branch->targets)
        if (*target == to && is_target_live(finder->lanes, branch, INDEX_IN(branch->targets, target)))
            return true;
    return false;
}

/* For a counter that rises by a constant while it is below a constant: a number that it never passes,
 * or -1. */
static int64_t counter_limit(const struct finder *finder, const struct value *phi, size_t back,
                             struct fact start)
{
    const struct value *next = OPERAND(phi, back),
                       *branch = terminator(finder->kernel, phi->targets.items[back]);
    if (!is_scalar_integer(phi) || !is_named(next, "add") || OPERAND(next, 0) != phi ||
        !is_named(branch, "br") || !branch->operands.count ||
        branch->targets.items[0] == branch->targets.items[1])
        return -1;
    const struct value *test = OPERAND(branch, 0);
    if (test->opcode != IR_COMPARE || (OPERAND(test, 0) != phi && OPERAND(test, 0) != next))
        return -1;
    struct fact step = fact_of(finder, OPERAND(next, 1)), bound = fact_of(finder, OPERAND(test, 1));
    if (!is_constant(&step) || !is_constant(&bound) || step.low <= 0 || bound.low < 0 ||
        (start.low < 0 && test->name[0] == 'u'))
        return -1;
    bool repeats_if_true = branch->targets.items[0] == phi->block;
    bool meets_bound = step.low == 1 && start.high + (OPERAND(test, 0) == next) <= bound.low;
    bool ends_at_bound = is_named(test, repeats_if_true ? "ne" : "eq") && meets_bound;
    bool is_bounded = ends_at_bound || strcmp(test->name + 1, repeats_if_true ? "lt" : "gt") == 0;
    /* The most that the tested value is when the loop goes round again. */
    int64_t tested = bound.low - (repeats_if_true || ends_at_bound);
    int64_t last = OPERAND(test, 0) == next ? tested : tested + step.low;
    last = last > start.high ? last : start.high;
    return is_bounded && last + step.low < unknown_fact(phi, true).high ? last : -1;
}

static struct fact phi_fact(const struct finder *finder, const struct value *phi)
{
    struct fact start = {0}, later = {0};
    size_t back = NONE, back_count = 0;
    ENUMERATE (place, source, phi->targets) {
        struct fact *joined = *source >= phi->block ? &later : &start;
        if (is_edge_live(finder, *source, phi->block))
            *joined = fact_either(*joined, fact_of(finder, OPERAND(phi, place)));
        back = joined == &later ? place : back;
        back_count += joined == &later;
    }
    if (back_count == 0)
        return start;
    struct fact fact = fact_either(fact_either(start, later), fact_of(finder, phi)),
                all = unknown_fact(phi, true);
    int64_t limit = back_count == 1 && start.is_seen ? counter_limit(finder, phi, back, start) : -1;
    return (struct fact){true,
                         fact.varies,
                         fact.step,
                         fact.is_exact,
                         limit < 0 ? all.low : start.low,
                         limit < 0 ? all.high : limit,
                         .unit = 1};
}

static struct fact address_fact(const struct finder *finder, const struct value *address)
{
    struct fact fact = unknown_fact(address, true);
    ENUMERATE (index, operand, address->operands) {
        struct fact part = fact_of(finder, *operand);
        fact.varies |= part.varies || ((*operand)->type.bits < 64 && !part.is_exact);
        fact.step = (int64_t)((uint64_t)fact.step + (uint64_t)part.step * address->numbers.items[index]);
    }
    fact.step = fact.varies ? 0 : fact.step;
    return fact;
}

static struct fact select_fact(const struct finder *finder, const struct value *select)
{
    struct fact condition = fact_of(finder, OPERAND(select, 0));
    struct fact yes = fact_of(finder, OPERAND(select, 1)), no = fact_of(finder, OPERAND(select, 2));
    if (is_constant(&condition))
        return condition.low ? yes : no;
    struct fact fact = fact_either(yes, no), apart = unknown_fact(select, false);
    apart.low = fact.low;
    apart.high = fact.high;
    return is_uniform(&condition) || is_constant(&fact) ? fact : apart;
}

static struct fact bounded_fact(const struct finder *finder, const struct value *call)
{
    bool is_unsigned = call->operand_types.items[0][0] == 'u';
    struct fact fact = fact_extreme(call->type.bits, is_named(call, "min"), is_unsigned,
                                    fact_of(finder, OPERAND(call, 0)), fact_of(finder, OPERAND(call, 1)));
    return is_named(call, "clamp")
               ? fact_extreme(call->type.bits, true, is_unsigned, fact, fact_of(finder, OPERAND(call, 2)))
               : fact;
}

static struct fact integer_fact(const struct finder *finder, const struct value *value, struct fact otherwise)
{
    unsigned bits = value->type.bits;
    size_t count = finder->lanes->family.count;
    struct fact a = fact_of(finder, OPERAND(value, 0)), b = fact_of(finder, LAST(value->operands));
    if (value->opcode == IR_BINARY)
        return fact_binary(value->name, bits, value->cannot_overflow, a, b, count);
    if (value->opcode == IR_CAST)
        return fact_cast(value->name, OPERAND(value, 0)->type.bits, bits, a);
    if (value->opcode == IR_COMPARE && OPERAND(value, 0)->type.bits > 1)
        return fact_compare(value->name, a, b);
    if (is_named(value, "min") || is_named(value, "max") || is_named(value, "clamp"))
        return bounded_fact(finder, value);
    if (!is_named(value, "mad24") && !is_named(value, "mul24"))
        return otherwise;
    struct fact factor = fact_of(finder, OPERAND(value, 1));
    if (a.low < 0 || a.high >= 1 << 23 || factor.low < 0 || factor.high >= 1 << 23)
        return otherwise;
    struct fact product = fact_binary("mul", bits, false, a, factor, count);
    return is_named(value, "mul24") ? product : fact_binary("add", bits, false, product, b, count);
}

static struct fact value_fact(const struct finder *finder, const struct value *value)
{
    bool are_uniform = true, are_integers = is_scalar_integer(value) && value->operands.count;
    EACH (operand, value->operands) {
        are_uniform &= is_uniform(&finder->lanes->facts[(*operand)->index]);
        are_integers &= is_scalar_integer(*operand);
    }
    switch (value->opcode) {
    case IR_CONSTANT:
        return is_scalar_integer(value) ? fact_constant(value->type.bits, value->numbers.items[0])
                                        : unknown_fact(value, true);
    case IR_PARAMETER:
        return parameter_fact(finder, value);
    case IR_QUERY:
        return query_fact(finder, value);
    case IR_PHI:
        return phi_fact(finder, value);
    case IR_ADDRESS:
        return address_fact(finder, value);
    case IR_SELECT:
        return select_fact(finder, value);
    case IR_ALLOCA:
        return unknown_fact(value, false);
    default:
        /* That covers loads too, as long as no work-item writes what another reads. */
        return are_integers ? integer_fact(finder, value, unknown_fact(value, are_uniform))
                            : unknown_fact(value, are_uniform);
    }
}

static bool facts_equal(const struct fact *a, const struct fact *b)
{
    return a->is_seen == b->is_seen && a->varies == b->varies && a->step == b->step &&
           a->is_exact == b->is_exact && a->low == b->low && a->high == b->high && a->unit == b->unit &&
           a->excess == b->excess;
}

/* Gives whether anything has changed. */
static bool visit_block(const struct finder *finder, size_t block)
{
    struct lanes *lanes = finder->lanes;
    bool changed = false;
    EACH (value, finder->kernel->blocks.items[block].values) {
        struct fact fact = value_fact(finder, *value);
        changed |= !facts_equal(&fact, &lanes->facts[(*value)->index]);
        lanes->facts[(*value)->index] = fact;
    }
    const struct value *branch = terminator(finder->kernel, block);
    EACH (target, branch->targets)
        if (is_target_live(lanes, branch, INDEX_IN(branch->targets, target))) {
            changed |= !lanes->is_live[*target];
            lanes->is_live[*target] = true;
        }
    return changed;
}

bool find_lanes(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                const size_t extent[3], struct family family, struct lanes *lanes)
{
    *lanes = (struct lanes){family, NEW(arena, struct fact, kernel->values.count),
                            NEW(arena, bool, kernel->blocks.count)};
    struct finder finder = {kernel, launch, extent, lanes};
    EACH (value, kernel->values)
        if ((*value)->block == NONE)
            lanes->facts[(*value)->index] = value_fact(&finder, *value);
    bool changed = lanes->is_live[0] = true;
    for (size_t round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        for (size_t block = 0; block < kernel->blocks.count; block++)
            changed |= lanes->is_live[block] && visit_block(&finder, block);
    }
    for (size_t block = 0; block < kernel->blocks.count; block++) {
        const struct value *branch = terminator(kernel, block);
        if (family.count > 1 && lanes->is_live[block] && !is_uniform(&lanes->facts[branch->index]))
            return false;
    }
    return !changed;
}
