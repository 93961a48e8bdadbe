#include "kernel/emit_cl/emit_cl.h"

enum { MAX_VECTOR_LENGTH = 16, MACHINE_VECTOR_LENGTH = 8, LOOP_TRIPS = 8, DIVISION_COST = 4 };

static const struct fact *fact_of(const struct bundle *bundle, const struct value *value)
{
    return &bundle->lanes.facts[value->index];
}

static bool is_live(const struct bundle *bundle, const struct value *value)
{
    return value->block != NONE && bundle->lanes.is_live[value->block];
}

/* Every use must be a load of one size with one step, or a step on the way to such a load. */
static struct packing find_packing(const struct bundle *bundle, const struct parameter *parameter)
{
    struct packing packing = {0};
    uint64_t root = parameter->value->roots;
    EACH (item, bundle->kernel->values) {
        const struct value *value = *item;
        EACH (operand, value->operands) {
            if (!is_live(bundle, value) || !((*operand)->roots & root))
                continue;
            const struct fact *fact = fact_of(bundle, *operand);
            bool is_load = value->opcode == IR_LOAD;
            if ((*operand)->roots != root || fact->varies || (!is_load && value->roots != root))
                return (struct packing){0};
            if (!is_load)
                continue;
            bool is_alike =
                !packing.element || (packing.element == value->size && (int64_t)packing.step == fact->step);
            if (!is_alike || value->size != value->type.size || value->alignment < value->size ||
                fact->step <= (int64_t)value->size)
                return (struct packing){0};
            packing = (struct packing){.element = value->size, .step = (size_t)fact->step};
        }
    }
    return packing;
}

bool bundle_analyze(struct arena *arena, struct bundle *bundle, const size_t extent[3], struct family family)
{
    if (!find_lanes(arena, bundle->kernel, bundle->launch, extent, family, &bundle->lanes))
        return false;
    bundle->packings = NEW(arena, struct packing, bundle->kernel->parameters.count);
    EACH (parameter, bundle->kernel->parameters)
        bundle->packings[parameter->value->number] = find_packing(bundle, parameter);
    return true;
}

const struct packing *bundle_packing(const struct bundle *bundle, const struct value *pointer)
{
    const struct packing *packing =
        pointer->roots ? &bundle->packings[__builtin_ctzll(pointer->roots)] : NULL;
    return packing && packing->is_packed ? packing : NULL;
}

/* Whether the lanes of this load or store lie side by side. */
static bool is_contiguous(const struct bundle *bundle, const struct value *access)
{
    const struct value *pointer = LAST(access->operands);
    return bundle_packing(bundle, pointer) || fact_of(bundle, pointer)->step == (int64_t)access->size;
}

/* Only what rounds the same way in vectors. Drivers' vector forms of the other builtins are other code. */
static bool has_vector_form(const struct bundle *bundle, const struct value *value)
{
    const struct value *number =
        value->opcode == IR_STORE || value->opcode == IR_COMPARE ? OPERAND(value, 0) : value;
    if (number->type.kind != TYPE_FLOAT || number->type.length > 1 || number->type.bits < 32)
        return false;
    if (value->opcode == IR_LOAD || value->opcode == IR_STORE)
        return is_contiguous(bundle, value);
    bool is_choice = value->opcode == IR_SELECT || value->opcode == IR_COMPARE;
    if (is_choice && number->type.bits != 32)
        return false;
    if (value->opcode == IR_SELECT && !is_uniform(fact_of(bundle, OPERAND(value, 0))))
        return bundle->is_vector[OPERAND(value, 0)->index];
    if (value->opcode == IR_PHI || is_choice) {
        bool has = false;
        EACH (operand, value->operands)
            has |= bundle->is_vector[(*operand)->index];
        return has;
    }
    return value->opcode == IR_NEGATE || (value->opcode == IR_BINARY && !is_named(value, "fdiv")) ||
           is_named(value, "fmuladd") || is_named(value, "mad") || is_named(value, "fma");
}

void bundle_choose_vectors(struct arena *arena, struct bundle *bundle)
{
    bundle->vector_length = min_size(bundle->width & -bundle->width, MAX_VECTOR_LENGTH);
    bundle->is_vector = NEW(arena, bool, bundle->kernel->values.count);
    for (bool changed = bundle->vector_length > 1; changed;) {
        changed = false;
        EACH (value, bundle->kernel->values) {
            bool *is_vector = &bundle->is_vector[(*value)->index];
            if (!*is_vector && fact_of(bundle, *value)->varies && has_vector_form(bundle, *value))
                changed = *is_vector = true;
        }
    }
}

static double value_cost(const struct bundle *bundle, const struct value *value)
{
    if (is_constant(fact_of(bundle, value)) || value->opcode == IR_PHI)
        return 0;
    double once = strstr(value->name ? value->name : "", "div") ? DIVISION_COST : 1,
           lanes = (double)bundle->width;
    if (!fact_of(bundle, value)->varies)
        return once;
    if (bundle->is_vector[value->index])
        return lanes / (double)min_size(bundle->vector_length, MACHINE_VECTOR_LENGTH);
    /* Memory that is far apart costs a cache line for each lane. */
    bool is_access = value->opcode == IR_LOAD || value->opcode == IR_STORE;
    return lanes * (is_access && !is_contiguous(bundle, value) ? 2 : once);
}

double bundle_cost(struct arena *arena, const struct bundle *bundle)
{
    const struct kernel *kernel = bundle->kernel;
    double cost = 0, *trips = NEW(arena, double, kernel->blocks.count);
    for (size_t block = 0; block < kernel->blocks.count; block++)
        trips[block] = 1;
    EACH (block, kernel->blocks)
        EACH (target, LAST(block->values)->targets)
            for (size_t inside = *target; inside <= INDEX_IN(kernel->blocks, block); inside++)
                trips[inside] *= LOOP_TRIPS;
    EACH (value, kernel->values)
        if (is_live(bundle, *value))
            cost += trips[(*value)->block] * value_cost(bundle, *value);
    return cost / (double)bundle->width;
}
