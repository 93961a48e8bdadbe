#include "kernel/emit_cl/writer.h"
#include "kernel/text.h"

#include <inttypes.h>

enum { MAX_COMPONENTS = 16 };

#define TEXT(...) arena_format(arena, __VA_ARGS__)

const char *vector_of(struct arena *arena, const char *type, const char *const *components, size_t count)
{
    if (count == 1)
        return components[0];
    const char *list = components[0];
    for (size_t i = 1; i < count; i++)
        list = TEXT("%s, %s", list, components[i]);
    return TEXT("((%s)(%s))", type, list);
}

const char *component_of(struct arena *arena, const char *vector, size_t place)
{
    return TEXT("%s.s%zx", vector, place);
}

const char *literal(struct arena *arena, struct ir_type type, const uint64_t *components)
{
    if (type.kind == TYPE_POINTER)
        return "0";
    struct ir_type bits = type;
    bits.kind = TYPE_INTEGER;
    const char *texts[MAX_COMPONENTS] = {0};
    for (size_t i = 0; i < type.length; i++) {
        uint64_t number = type.bits < 64 ? components[i] & ((UINT64_C(1) << type.bits) - 1) : components[i];
        texts[i] = type.bits >= 32 ? TEXT("%" PRIu64 "U%s", number, type.bits == 64 ? "L" : "")
                                   : TEXT("((%s)%" PRIu64 ")", scalar_name(bits, false), number);
    }
    const char *text = vector_of(arena, type_name(arena, bits, false), texts, type.length);
    return type.kind == TYPE_FLOAT ? TEXT("as_%s(%s)", type_name(arena, type, false), text) : text;
}

const char *literal_of_bytes(struct arena *arena, struct ir_type type, struct bytes bytes)
{
    uint64_t components[MAX_COMPONENTS] = {0};
    if (bytes.size != type.size || !scalar_name(type, false))
        return NULL;
    for (size_t i = 0; i < type.length; i++)
        memcpy(&components[i], bytes.data + i * type.bits / 8, type.bits / 8);
    return literal(arena, type, components);
}

static const char *as_signed(struct arena *arena, struct ir_type type, const char *text)
{
    if (is_narrowed(type))
        return TEXT("((int)((uint)%s << %u) >> %u)", text, 32 - type.bits, 32 - type.bits);
    return TEXT("(%s)%s", scalar_name(type, true), text);
}

static const char *sign_of(const char *name)
{
    static const char *const signs[][2] = {{"add", "+"}, {"sub", "-"},  {"mul", "*"},  {"div", "/"},
                                           {"rem", "%"}, {"shl", "<<"}, {"shr", ">>"}, {"and", "&"},
                                           {"xor", "^"}, {"or", "|"},   {"eq", "=="},  {"ne", "!="},
                                           {"lt", "<"},  {"le", "<="},  {"gt", ">"},   {"ge", ">="}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(signs) && !strstr(name, signs[i][0]))
        i++;
    return signs[i][1];
}

const char *narrowed(struct arena *arena, struct ir_type type, const char *text)
{
    if (is_narrowed(type))
        return TEXT("((%s)((%s) & %u))", scalar_name(type, false), text, (1U << type.bits) - 1);
    return TEXT("((%s)(%s))", scalar_name(type, false), text);
}

static const char *integer_binary(struct arena *arena, const struct value *value, const char *a,
                                  const char *b, bool is_total)
{
    struct ir_type type = value->type;
    const char *sign = sign_of(value->name);
    bool divides = *sign == '/' || *sign == '%';
    /* Signed arithmetic tells the driver's compiler that an index does not wrap around. */
    bool is_signed = (divides && value->name[0] == 's') || is_named(value, "ashr") ||
                     (value->cannot_overflow && !is_total && type.bits >= 32 && !is_named(value, "shl"));
    if (divides && is_total)
        b = TEXT("(%s ? %s : 1)", b, b);
    if (is_signed)
        return narrowed(arena, type,
                        TEXT("(%s %s %s)", as_signed(arena, type, a), sign, as_signed(arena, type, b)));
    return narrowed(arena, type, TEXT("(%s%s %s %s)", type.bits < 32 ? "(uint)" : "", a, sign, b));
}

const char *float_comparison(struct arena *arena, const char *name, const char *a, const char *b)
{
    static const char *const opposites[][2] = {{"ueq", "one"}, {"une", "oeq"}, {"ult", "oge"}, {"ule", "ogt"},
                                               {"ugt", "ole"}, {"uge", "olt"}, {"uno", "ord"}};
    for (size_t i = 0; i < COUNT_OF(opposites); i++)
        if (strcmp(name, opposites[i][0]) == 0)
            return TEXT("!%s", float_comparison(arena, opposites[i][1], a, b));
    if (strcmp(name, "ord") == 0)
        return TEXT("((%s == %s) & (%s == %s))", a, a, b, b);
    if (strcmp(name, "one") == 0)
        return TEXT("((%s < %s) | (%s > %s))", a, b, a, b);
    return TEXT("(%s %s %s)", a, sign_of(name + 1), b);
}

static const char *comparison(struct arena *arena, const struct value *value, const char *a, const char *b)
{
    struct ir_type type = OPERAND(value, 0)->type;
    if (type.kind == TYPE_FLOAT)
        return TEXT("(uchar)%s", float_comparison(arena, value->name, a, b));
    if (type.kind == TYPE_INTEGER && value->name[0] == 's') {
        a = as_signed(arena, type, a);
        b = as_signed(arena, type, b);
    }
    return TEXT("(uchar)(%s %s %s)", a, sign_of(value->name), b);
}

static const char *conversion(struct arena *arena, const struct value *value, const char *a)
{
    if (is_named(value, "sext") || is_named(value, "sitofp"))
        a = as_signed(arena, OPERAND(value, 0)->type, a);
    if (is_named(value, "fptosi") || is_named(value, "fptoui"))
        a = TEXT("(%s)%s", scalar_name(value->type, is_named(value, "fptosi")), a);
    return narrowed(arena, value->type, a);
}

/* The high or the low half of a and b side by side, shifted. */
static const char *funnel_shift(struct arena *arena, const struct value *value, const char *const *operands)
{
    unsigned bits = value->type.bits;
    const char *amount = TEXT("(%s & %u)", operands[2], bits - 1);
    const char *left = is_named(value, "fshl") ? amount : TEXT("(%u - %s)", bits, amount);
    return narrowed(arena, value->type,
                    TEXT("%s ? (ulong)%s << %s | (ulong)%s >> (%u - %s) : %s", amount, operands[0], left,
                         operands[1], bits, left, operands[is_named(value, "fshr")]));
}

static const char *chosen_component(struct arena *arena, const char *vector, unsigned length,
                                    const char *index)
{
    const char *text = component_of(arena, vector, 0);
    for (unsigned i = 1; i < length; i++)
        text = TEXT("(%s == %u ? %s : %s)", index, i, component_of(arena, vector, i), text);
    return text;
}

static const char *component_expression(struct arena *arena, const struct value *value,
                                        const char *const *whole, size_t place, bool is_total)
{
    const char *operands[3] = {0};
    for (size_t i = 0; i < min_size(value->operands.count, 3); i++)
        operands[i] = OPERAND(value, i)->type.length > 1 ? component_of(arena, whole[i], place) : whole[i];
    const struct value *last = LAST(value->operands);
    bool is_fixed = last->opcode == IR_CONSTANT;
    unsigned length = OPERAND(value, 0)->type.length;
    switch (value->opcode) {
    case IR_BINARY:
        return integer_binary(arena, value, operands[0], operands[1], is_total);
    case IR_COMPARE:
        return comparison(arena, value, operands[0], operands[1]);
    case IR_CAST:
        return conversion(arena, value, operands[0]);
    case IR_EXTRACT:
        return is_fixed ? component_of(arena, whole[0], last->numbers.items[0] % length)
                        : chosen_component(arena, whole[0], length, whole[1]);
    case IR_INSERT:
        return is_fixed ? operands[last->numbers.items[0] == place]
                        : TEXT("(%s == %zu ? %s : %s)", whole[2], place, whole[1], operands[0]);
    case IR_SHUFFLE:
        return component_of(arena, whole[last->numbers.items[place] >= length],
                            last->numbers.items[place] % length);
    case IR_SELECT:
        return TEXT("(%s ? %s : %s)", operands[0], operands[1], operands[2]);
    default:
        return funnel_shift(arena, value, operands);
    }
}

static const char *address(struct arena *arena, const struct value *value, const char *const *operands)
{
    const char *offset = TEXT("%" PRId64 "L", (int64_t)value->number);
    for (size_t i = 1; i < value->operands.count; i++)
        offset =
            TEXT("%s + (long)%s * %" PRId64 "L", offset,
                 as_signed(arena, OPERAND(value, i)->type, operands[i]), (int64_t)value->numbers.items[i]);
    return TEXT("(%s + (%s))", operands[0], offset);
}

static const char *call(struct arena *arena, const struct value *value, const char *const *operands)
{
    /* One expression, which the driver contracts as it did the source's. */
    if (is_named(value, "fmuladd"))
        return TEXT("(%s * %s + %s)", operands[0], operands[1], operands[2]);
    const char *list = "";
    for (size_t i = 0; i < value->operands.count; i++) {
        const struct value *operand = OPERAND(value, i);
        const char *type = value->operand_types.items[i], *text = operands[i];
        if (type && operand->type.kind == TYPE_POINTER)
            text = TEXT("(%s %s *)%s", space_name(operand->spaces), type, text);
        else if (type && operand->type.kind == TYPE_INTEGER)
            text = operand->type.length > 1 ? TEXT("as_%s(%s)", type, text) : TEXT("(%s)%s", type, text);
        list = TEXT("%s%s%s", list, i ? ", " : "", text);
    }
    const char *text = TEXT("%s(%s)", value->name, list), *result = type_name(arena, value->type, false);
    if (value->type.kind != TYPE_INTEGER)
        return text;
    return value->type.length > 1 ? TEXT("as_%s(%s)", result, text) : TEXT("(%s)%s", result, text);
}

const char *expression(struct arena *arena, const struct value *value, const char *const *operands,
                       bool is_total)
{
    const char *type = type_name(arena, value->type, false);
    if (value->opcode == IR_ADDRESS)
        return address(arena, value, operands);
    if (value->opcode == IR_CALL && !starts_with(value->name, "fsh"))
        return call(arena, value, operands);
    if (value->opcode == IR_NEGATE)
        return TEXT("(-%s)", operands[0]);
    if (value->opcode == IR_BINARY && value->type.kind == TYPE_FLOAT)
        return TEXT("(%s %s %s)", operands[0], sign_of(value->name), operands[1]);
    if (value->opcode == IR_CAST && (!type || is_named(value, "freeze")))
        return operands[0];
    if (is_named(value, "bitcast"))
        return TEXT("as_%s((%s)%s)", type, type_name(arena, OPERAND(value, 0)->type, false), operands[0]);
    if (value->opcode == IR_SELECT && OPERAND(value, 0)->type.length == 1)
        return TEXT("(%s ? %s : %s)", operands[0], operands[1], operands[2]);
    const char *components[MAX_COMPONENTS] = {0};
    for (size_t place = 0; place < value->type.length; place++)
        components[place] = component_expression(arena, value, operands, place, is_total);
    return vector_of(arena, type, components, value->type.length);
}

const char *query_expression(struct arena *arena, const char *name, struct query_texts texts)
{
    if (strcmp(name, "get_global_id") == 0)
        return TEXT("(%s + %s)", texts.id, texts.offset);
    if (strcmp(name, "get_local_id") == 0)
        return TEXT("(%s %% %s)", texts.id, texts.local);
    if (strcmp(name, "get_group_id") == 0)
        return TEXT("(%s / %s)", texts.id, texts.local);
    if (strcmp(name, "get_num_groups") == 0)
        return TEXT("(%s / %s)", texts.global, texts.local);
    return strcmp(name, "get_global_size") == 0  ? texts.global
           : strcmp(name, "get_local_size") == 0 ? texts.local
           : strcmp(name, "get_work_dim") == 0   ? texts.dimensions
                                                 : texts.offset;
}

struct query_texts launch_query_texts(struct arena *arena, const struct launch *launch, size_t axis,
                                      const char *id)
{
    return (struct query_texts){
        id, TEXT("%zu", launch->offset[axis]), TEXT("%zu", max_size(launch->global[axis], 1)),
        TEXT("%zu", max_size(launch->local[axis], 1)), TEXT("%zu", launch->dimensions)};
}

/* By names, since the flags' numbers differ among drivers. */
void write_sampler(FILE *out, const char *name, bool is_normalized, size_t addressing, bool is_linear)
{
    static const char *const modes[] = {"NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"};
    fprintf(out, "__constant sampler_t %s = CLK_NORMALIZED_COORDS_%s | CLK_ADDRESS_%s | CLK_FILTER_%s;\n",
            name, is_normalized ? "TRUE" : "FALSE", modes[addressing < COUNT_OF(modes) ? addressing : 0],
            is_linear ? "LINEAR" : "NEAREST");
}
