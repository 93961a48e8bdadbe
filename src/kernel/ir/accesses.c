#include "kernel/ir/analyses.h"

static size_t call_sites(const struct value *call, struct access_site *sites)
{
    size_t count = 0;
    switch (call->call) {
    case CALL_READ:
    case CALL_WRITE:
        sites[count++] =
            (struct access_site){LAST(call->operands), call->call == CALL_WRITE, .size = call->size};
        break;
    case CALL_COPY:
    case CALL_FILL:
        if (call->call == CALL_COPY)
            sites[count++] = (struct access_site){OPERAND(call, 1), .size_operand = OPERAND(call, 2)};
        sites[count++] = (struct access_site){OPERAND(call, 0), true, .size_operand = OPERAND(call, 2)};
        break;
    case CALL_IMAGE_READ:
        sites[count++] = (struct access_site){.pointer = OPERAND(call, 0)};
        break;
    case CALL_IMAGE_WRITE:
        sites[count++] = (struct access_site){OPERAND(call, 0), true, .pixel = OPERAND(call, 1)};
        break;
    case CALL_PRINT:
    case CALL_OTHER:
        EACH (operand, call->operands)
            if ((*operand)->roots && count + 2 <= MAX_SITES) {
                sites[count++] = (struct access_site){.pointer = *operand};
                sites[count++] = (struct access_site){*operand, .writes = true};
            }
        break;
    default:
        break;
    }
    return count;
}

size_t value_access_sites(const struct value *value, struct access_site sites[MAX_SITES])
{
    if (value->opcode == IR_CALL)
        return call_sites(value, sites);
    if (value->opcode != IR_LOAD && value->opcode != IR_STORE)
        return 0;
    sites[0] = (struct access_site){LAST(value->operands), value->opcode == IR_STORE, .size = value->size};
    return 1;
}

static void follow_pointers(struct kernel *kernel)
{
    EACH (parameter, kernel->parameters) {
        struct value *value = parameter->value;
        bool is_memory = parameter->kind == PARAMETER_IMAGE ||
                         (parameter->kind == PARAMETER_POINTER && value->type.space != SPACE_LOCAL);
        value->roots = is_memory ? UINT64_C(1) << value->number : 0;
        value->spaces = value->type.kind == TYPE_POINTER ? 1U << value->type.space : 0;
    }
    for (bool changed = true; changed;) {
        changed = false;
        EACH (item, kernel->values) {
            struct value *value = *item;
            EACH (operand, value->operands) {
                if (value->type.kind != TYPE_POINTER)
                    break;
                changed |= ((*operand)->roots & ~value->roots) || ((*operand)->spaces & ~value->spaces);
                value->roots |= (*operand)->roots;
                value->spaces |= (*operand)->spaces;
            }
        }
    }
}

static thneed_status note_accesses(struct kernel *kernel, const struct value *value)
{
    struct access_site sites[MAX_SITES];
    for (size_t i = value_access_sites(value, sites); i-- > 0;) {
        if (!sites[i].pointer->spaces)
            return FAIL(THNEED_ERROR_UNSUPPORTED, "it uses a pointer that leads nowhere");
        EACH (parameter, kernel->parameters)
            if (sites[i].pointer->roots & parameter->value->roots)
                *(sites[i].writes ? &parameter->is_written : &parameter->is_read) = true;
    }
    bool is_transfer = value->opcode == IR_LOAD || value->opcode == IR_STORE;
    enum type_kind moved = (value->opcode == IR_STORE ? OPERAND(value, 0) : value)->type.kind;
    if (is_transfer && moved != TYPE_INTEGER && moved != TYPE_FLOAT)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it keeps pointers in memory");
    return THNEED_OK;
}

static bool is_object(const struct kernel *kernel, const struct value *value)
{
    if (value->opcode != IR_PARAMETER)
        return value->opcode == IR_SAMPLER;
    enum parameter_kind kind = kernel->parameters.items[value->number].kind;
    return kind == PARAMETER_IMAGE || kind == PARAMETER_SAMPLER;
}

static bool can_be_regenerated(const struct kernel *kernel, const struct value *value)
{
    bool can = has_expression(value) && value->opcode != IR_GLOBAL;
    if (value->type.kind == TYPE_POINTER)
        can &= (value->spaces & (value->spaces - 1)) == 0;
    EACH (operand, value->operands)
        can &= value->opcode == IR_CALL || !is_object(kernel, *operand);
    return can;
}

thneed_status ir_describe(struct kernel *kernel)
{
    follow_pointers(kernel);
    kernel->can_be_regenerated = true;
    EACH (item, kernel->values) {
        const struct value *value = *item;
        if (value->block == NONE && value->opcode == IR_CALL)
            continue;
        TRY(note_accesses(kernel, value));
        bool is_local = value->spaces & 1U << SPACE_LOCAL;
        kernel->cooperates |= is_local;
        kernel->has_local_variables |= is_local && value->opcode == IR_GLOBAL;
        kernel->can_be_regenerated &= can_be_regenerated(kernel, value);
    }
    EACH (parameter, kernel->parameters)
        kernel->can_be_regenerated &= parameter->kind != PARAMETER_STRUCT;
    kernel->can_be_regenerated &= !kernel->cooperates && !kernel->has_side_effects;
    return THNEED_OK;
}
