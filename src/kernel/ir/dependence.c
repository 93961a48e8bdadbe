#include "kernel/ir/analyses.h"

enum { MAX_BLOCKS = 2000 };

/* passes[b * count + c] tells whether every path from b passes c. */
static void find_passed_blocks(const struct kernel *kernel, bool *passes)
{
    size_t count = kernel->blocks.count;
    memset(passes, true, count * count);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t block = count; block-- > 0;)
            for (size_t other = 0; other < count; other++) {
                bool always = terminator(kernel, block)->targets.count > 0;
                EACH (target, terminator(kernel, block)->targets)
                    always &= passes[*target * count + other];
                always |= other == block;
                changed |= passes[block * count + other] != always;
                passes[block * count + other] = always;
            }
    }
}

static size_t *find_postdominators(struct arena *arena, const struct kernel *kernel)
{
    size_t count = kernel->blocks.count;
    size_t *nearest = NEW(arena, size_t, count), *depths = NEW(arena, size_t, count);
    bool *passes = NEW(arena, bool, count *count);
    find_passed_blocks(kernel, passes);
    for (size_t pair = 0; pair < count * count; pair++)
        depths[pair / count] += passes[pair];
    for (size_t block = 0; block < count; block++) {
        nearest[block] = NONE;
        for (size_t other = 0; other < count; other++)
            if (passes[block * count + other] && depths[other] + 1 == depths[block])
                nearest[block] = other;
    }
    return nearest;
}

void reach_blocks(const struct kernel *kernel, size_t block, const bool *through, bool *is_reached)
{
    if (!through[block] || is_reached[block])
        return;
    is_reached[block] = true;
    EACH (target, terminator(kernel, block)->targets)
        reach_blocks(kernel, *target, through, is_reached);
}

bool leaves_by_data(const struct kernel *kernel, const struct dependence *dependence, size_t block)
{
    const struct value *last = terminator(kernel, block);
    return dependence->is_uncertain[block] ||
           (last->operands.count && !dependence->is_fixed[OPERAND(last, 0)->index]);
}

bool has_whole_groups(const struct launch *launch)
{
    for (size_t axis = 0; axis < launch->dimensions; axis++)
        if (!launch->local[axis] || launch->global[axis] % launch->local[axis])
            return false;
    return true;
}

/* Where data chose the way, a phi is fixed only if every way brings the same value. */
static bool is_phi_fixed(const struct kernel *kernel, const struct dependence *dependence,
                         const struct value *phi)
{
    const struct value *brought = NULL;
    EACH (source, phi->targets) {
        const struct value *operand = OPERAND(phi, INDEX_IN(phi->targets, source));
        if (!leaves_by_data(kernel, dependence, *source))
            continue;
        if (brought && brought != operand)
            return false;
        brought = operand;
    }
    return !dependence->is_uncertain[phi->block];
}

/* Two parameters may be given the same buffer, so only pointers from one of them compare as their
 * offsets do. */
static bool compares_offsets(const struct value *comparison)
{
    uint64_t roots = OPERAND(comparison, 0)->roots | OPERAND(comparison, 1)->roots;
    return (roots & (roots - 1)) == 0;
}

static bool is_call_fixed(const struct value *call)
{
    if (call->call == CALL_IMAGE_SIZE)
        return OPERAND(call, 0)->opcode == IR_PARAMETER &&
               (is_named(call, "get_image_width") || is_named(call, "get_image_height") ||
                is_named(call, "get_image_depth"));
    bool is_fixed = call->call == CALL_PURE && call->type.kind == TYPE_INTEGER;
    EACH (operand, call->operands)
        is_fixed &= (*operand)->type.kind == TYPE_INTEGER;
    return is_fixed;
}

/* Given that its operands are. Floating-point arithmetic never is, since two compilations may round apart. */
static bool can_be_fixed(const struct kernel *kernel, const struct launch *launch,
                         const struct dependence *dependence, const struct value *value)
{
    if (!has_expression(value) || (value->type.kind == TYPE_FLOAT && value->type.bits != 32))
        return false;
    switch (value->opcode) {
    case IR_PARAMETER:
        return value->roots || (value->type.kind != TYPE_POINTER &&
                                launch->arguments.items[value->number].kind == ARGUMENT_SCALAR);
    case IR_QUERY:
        return has_whole_groups(launch) || strstr(value->name, "global") || is_named(value, "get_work_dim");
    case IR_PHI:
        return is_phi_fixed(kernel, dependence, value);
    case IR_CALL:
        return is_call_fixed(value);
    case IR_COMPARE:
        return compares_offsets(value);
    case IR_BINARY:
    case IR_CAST:
        return value->type.kind != TYPE_FLOAT && OPERAND(value, 0)->type.kind != TYPE_FLOAT;
    case IR_CONSTANT:
    case IR_SELECT:
    case IR_EXTRACT:
    case IR_INSERT:
    case IR_SHUFFLE:
    case IR_ADDRESS:
        return true;
    default:
        return false;
    }
}

static bool spread_over_values(const struct kernel *kernel, const struct launch *launch,
                               struct dependence *dependence)
{
    bool changed = false;
    EACH (item, kernel->values) {
        const struct value *value = *item;
        bool is_fixed = dependence->is_fixed[value->index] && can_be_fixed(kernel, launch, dependence, value);
        EACH (operand, value->operands)
            is_fixed &= dependence->is_fixed[(*operand)->index];
        changed |= dependence->is_fixed[value->index] != is_fixed;
        dependence->is_fixed[value->index] = is_fixed;
    }
    return changed;
}

static bool spread_over_blocks(const struct kernel *kernel, struct dependence *dependence, bool *scratch)
{
    size_t count = kernel->blocks.count;
    bool changed = false, *through = scratch, *is_reached = scratch + count;
    for (size_t block = 0; block < count; block++) {
        if (!leaves_by_data(kernel, dependence, block))
            continue;
        for (size_t other = 0; other < count; other++) {
            through[other] = other != dependence->postdominator[block];
            is_reached[other] = false;
        }
        EACH (target, terminator(kernel, block)->targets)
            reach_blocks(kernel, *target, through, is_reached);
        for (size_t other = 0; other < count; other++) {
            changed |= is_reached[other] && !dependence->is_uncertain[other];
            dependence->is_uncertain[other] |= is_reached[other];
        }
    }
    return changed;
}

thneed_status find_dependence(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                              struct dependence *dependence)
{
    if (kernel->blocks.count > MAX_BLOCKS)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it has more than %d blocks", MAX_BLOCKS);
    *dependence =
        (struct dependence){NEW(arena, bool, kernel->values.count), NEW(arena, bool, kernel->blocks.count),
                            find_postdominators(arena, kernel)};
    memset(dependence->is_fixed, true, kernel->values.count);
    bool *scratch = NEW(arena, bool, 2 * kernel->blocks.count);
    while (spread_over_values(kernel, launch, dependence) || spread_over_blocks(kernel, dependence, scratch))
        continue;
    return THNEED_OK;
}
