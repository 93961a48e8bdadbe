#include "kernel/ir/ir.h"

bool is_narrowed(struct ir_type type)
{
    return type.kind == TYPE_INTEGER && type.bits < 32 && type.bits != 8 && type.bits != 16;
}

const char *scalar_name(struct ir_type type, bool is_signed)
{
    static const char *const names[][3] = {{"uchar", "char", NULL},
                                           {"ushort", "short", "half"},
                                           {"uint", "int", "float"},
                                           {"ulong", "long", "double"}};
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (is_narrowed(type) ? type.bits < 8U << i : type.bits == 8U << i)
            return type.kind == TYPE_FLOAT     ? names[i][2]
                   : type.kind == TYPE_INTEGER ? names[i][is_signed]
                                               : NULL;
    return NULL;
}

const char *type_name(struct arena *arena, struct ir_type type, bool is_signed)
{
    const char *name = scalar_name(type, is_signed);
    return name && type.length > 1 ? arena_format(arena, "%s%u", name, type.length) : name;
}

const char *space_name(unsigned spaces)
{
    return spaces & 1U << SPACE_CONSTANT  ? "__constant"
           : spaces & 1U << SPACE_LOCAL   ? "__local"
           : spaces & 1U << SPACE_PRIVATE ? "__private"
                                          : "__global";
}

static bool has_type(const struct value *value)
{
    return value->type.kind == TYPE_VOID || value->type.kind == TYPE_POINTER ||
           scalar_name(value->type, false);
}

static bool is_builtin_call(const struct value *call)
{
    if (call->call == CALL_COPY || call->call == CALL_FILL)
        return true;
    bool takes_image = call->call >= CALL_IMAGE_READ && call->call <= CALL_IMAGE_SIZE;
    bool is = call->operand_types.count == call->operands.count && call->call != CALL_PRINT;
    ENUMERATE (index, type, call->operand_types)
        is &= *type || (takes_image && OPERAND(call, index)->type.kind == TYPE_POINTER);
    return is;
}

bool has_expression(const struct value *value)
{
    bool has = has_type(value) && (value->opcode != IR_CALL || is_builtin_call(value));
    bool takes_any_width = value->opcode != IR_LOAD && value->opcode != IR_STORE &&
                           value->opcode != IR_CALL && !is_named(value, "bitcast");
    has &= takes_any_width || !is_narrowed(value->type);
    EACH (operand, value->operands)
        has &= has_type(*operand) && (takes_any_width || !is_narrowed((*operand)->type));
    return has && (!is_named(value, "bitcast") ||
                   (OPERAND(value, 0)->type.length == 3) == (value->type.length == 3));
}
