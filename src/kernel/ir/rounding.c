#include "kernel/ir/analyses.h"
#include "kernel/options.h"
#include "kernel/text.h"

static bool is_zero(const struct value *value)
{
    bool is = value->opcode == IR_CONSTANT;
    EACH (number, value->numbers)
        is &= *number == 0;
    return is;
}

static bool may_be_known(const bool *is_known, const struct value *value, bool has_known_privates)
{
    bool all = true, any = false;
    EACH (operand, value->operands) {
        bool is_condition = value->opcode == IR_SELECT && operand == value->operands.items;
        all &= is_known[(*operand)->index];
        /* Arithmetic on zero is exact, however it is done. */
        any |= is_known[(*operand)->index] && !is_condition && !is_zero(*operand);
    }
    switch (value->opcode) {
    case IR_PARAMETER:
        return value->type.kind == TYPE_INTEGER;
    case IR_LOAD:
        return !OPERAND(value, 0)->roots &&
               (OPERAND(value, 0)->spaces & 1U << SPACE_CONSTANT || has_known_privates);
    case IR_PHI:
    case IR_SELECT:
        return any || (all && value->type.kind == TYPE_INTEGER);
    default:
        return all;
    }
}

/* The values that, on some path, follow from literals, integer scalars and ids alone. */
static bool *find_known_values(struct arena *arena, const struct kernel *kernel)
{
    bool *is_known = NEW(arena, bool, kernel->values.count), has_known_privates = false;
    for (bool changed = true; changed;) {
        changed = false;
        EACH (item, kernel->values) {
            const struct value *value = *item;
            bool is_counter = value->opcode == IR_PHI && value->type.kind == TYPE_INTEGER;
            if (!is_known[value->index] && (is_counter || may_be_known(is_known, value, has_known_privates)))
                changed = is_known[value->index] = true;
            bool is_stored = value->opcode == IR_STORE && is_known[OPERAND(value, 0)->index] &&
                             !is_zero(OPERAND(value, 0));
            bool is_copied = value->call == CALL_COPY && !OPERAND(value, 1)->roots;
            if (!has_known_privates && (is_stored || is_copied) &&
                OPERAND(value, is_stored)->spaces & 1U << SPACE_PRIVATE)
                changed = has_known_privates = true;
        }
    }
    return is_known;
}

static bool is_arithmetic(const struct value *value)
{
    static const char exact[] =
        " fabs fmin fmax min max clamp copysign floor ceil trunc rint round select sign step ";
    if (value->type.kind != TYPE_FLOAT || value->block == NONE)
        return false;
    if (value->opcode != IR_CALL)
        return value->opcode == IR_BINARY;
    return (value->call == CALL_PURE || value->call == CALL_OTHER) && !is_among(value->name, exact) &&
           !starts_with(value->name, "convert_");
}

static const char *risk_of(const struct value *value, const bool *is_known, bool divides_exactly)
{
    bool all = true;
    EACH (operand, value->operands)
        all &= is_known[(*operand)->index] || (*operand)->type.kind == TYPE_POINTER;
    const struct value *second = OPERAND(value, value->operands.count > 1);
    if (is_named(value, "fmuladd") || is_named(value, "mad"))
        return is_known[OPERAND(value, 0)->index] && is_known[second->index] ? "a multiply-add of constants"
                                                                             : NULL;
    bool has_new_constant = is_known[second->index] && second->opcode != IR_CONSTANT;
    if (is_named(value, "fdiv"))
        return !divides_exactly && (all || has_new_constant) ? "a division by a constant" : NULL;
    bool is_power = value->opcode == IR_CALL && (strstr(value->name, "pow") || strstr(value->name, "divide"));
    return value->opcode == IR_CALL && (all || (is_power && has_new_constant)) ? "a function of constants"
                                                                               : NULL;
}

/* Out of range, only a conversion to int gives the same number as a scalar and in a vector. */
static bool is_open_conversion(const struct value *value)
{
    bool is_cast = is_named(value, "fptoui") || is_named(value, "fptosi");
    bool is_call = value->opcode == IR_CALL && starts_with(value->name, "convert_") &&
                   !strstr(value->name, "_sat") && value->type.kind == TYPE_INTEGER &&
                   OPERAND(value, 0)->type.kind == TYPE_FLOAT;
    bool is_to_int = value->type.bits == 32 &&
                     (is_named(value, "fptosi") || (is_call && starts_with(value->name, "convert_int")));
    return (is_cast || is_call) && !is_to_int && !is_named(OPERAND(value, 0), "clamp");
}

const char *find_rounding_risk(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                               const char *options, bool divides_exactly)
{
    bool is_relaxed = relaxes_arithmetic(options);
    struct dependence dependence;
    if (is_relaxed && find_dependence(arena, kernel, launch, &dependence) != THNEED_OK)
        return "relaxed arithmetic";
    const bool *is_known = find_known_values(arena, kernel);
    EACH (value, kernel->values) {
        if (is_open_conversion(*value))
            return "a conversion that is undefined out of range";
        if (!is_arithmetic(*value))
            continue;
        if (is_relaxed && dependence.is_uncertain[(*value)->block])
            return "relaxed arithmetic that only some inputs reach";
        const char *risk = risk_of(*value, is_known, divides_exactly && !is_relaxed);
        if (risk)
            return risk;
    }
    return NULL;
}

bool stores_known_values(struct arena *arena, const struct kernel *kernel)
{
    const bool *is_known = find_known_values(arena, kernel);
    EACH (item, kernel->values) {
        const struct value *value = *item;
        bool is_store = value->opcode == IR_STORE || value->call == CALL_WRITE;
        if (!is_store && value->call != CALL_FILL)
            continue;
        const struct value *stored = OPERAND(value, !is_store),
                           *target = is_store ? LAST(value->operands) : OPERAND(value, 0);
        if (target->roots && is_known[stored->index] && !is_zero(stored))
            return true;
    }
    return false;
}
