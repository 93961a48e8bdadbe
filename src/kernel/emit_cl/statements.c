#include "kernel/emit_cl/writer.h"

#include <inttypes.h>

#define TEXT(...) arena_format(writer->arena, __VA_ARGS__)

static const struct fact *fact_of(const struct bundle_writer *writer, const struct value *value)
{
    return &writer->bundle->lanes.facts[value->index];
}

static bool is_vector(const struct bundle_writer *writer, const struct value *value)
{
    return writer->bundle->is_vector[value->index];
}

/* Vectors of floats compare to vectors of 0 and -1. */
static bool is_mask(const struct bundle_writer *writer, const struct value *value)
{
    return is_vector(writer, value) && value->opcode == IR_COMPARE;
}

size_t piece_count(const struct bundle_writer *writer, const struct value *value)
{
    const struct bundle *bundle = writer->bundle;
    if (!fact_of(writer, value)->varies)
        return !is_constant(fact_of(writer, value));
    return bundle->width / (is_vector(writer, value) ? bundle->vector_length : 1);
}

const char *piece_name(const struct bundle_writer *writer, const struct value *value, size_t piece)
{
    return TEXT("v%zu_%zu", value->index, piece);
}

static struct ir_type piece_shape(const struct bundle_writer *writer, const struct value *user,
                                  struct ir_type type)
{
    type.length = is_vector(writer, user) ? (unsigned)writer->bundle->vector_length : type.length;
    return type;
}

const char *piece_type(const struct bundle_writer *writer, const struct value *value)
{
    if (value->type.kind == TYPE_POINTER)
        return TEXT("%s uchar *", space_name(value->spaces));
    if (is_mask(writer, value))
        return TEXT("int%zu", writer->bundle->vector_length);
    return type_name(writer->arena, piece_shape(writer, value, value->type), false);
}

/* Of a value that does not vary: as it is in member 0. */
static const char *base_text(const struct bundle_writer *writer, const struct value *value)
{
    const struct fact *fact = fact_of(writer, value);
    if (value->opcode == IR_CONSTANT)
        return literal(writer->arena, value->type, value->numbers.items);
    if (is_constant(fact))
        return literal(writer->arena, value->type, &(uint64_t){(uint64_t)fact->low});
    if (value->opcode == IR_SAMPLER)
        return TEXT("sampler%zu_%zu", writer->part, value->index);
    return value->opcode == IR_PARAMETER ? writer->parameters[value->number] : piece_name(writer, value, 0);
}

static const char *lane_text(const struct bundle_writer *writer, const struct value *value, size_t lane)
{
    const struct fact *fact = fact_of(writer, value);
    size_t length = writer->bundle->vector_length;
    if (is_vector(writer, value)) {
        const char *component =
            component_of(writer->arena, piece_name(writer, value, lane / length), lane % length);
        return is_mask(writer, value) ? TEXT("((uchar)-%s)", component) : component;
    }
    if (fact->varies && !is_constant(fact))
        return piece_name(writer, value, lane);
    const char *base = base_text(writer, value);
    const struct packing *packing = bundle_packing(writer->bundle, value);
    if (packing)
        return TEXT("(%s + %zu)", base, lane * packing->element);
    if (fact->step == 0)
        return base;
    if (value->type.kind == TYPE_POINTER)
        return TEXT("(%s + (member + %zu) * %" PRId64 "L)", base, lane, fact->step);
    return narrowed(writer->arena, value->type,
                    TEXT("%s + (ulong)(member + %zu) * %" PRIu64 "UL", base, lane, (uint64_t)fact->step));
}

const char *operand_text(const struct bundle_writer *writer, const struct value *user, size_t piece,
                         const struct value *operand)
{
    size_t length = writer->bundle->vector_length;
    /* An operand that varies has no part in a result that does not, as in a select whose choice is known. */
    if (!fact_of(writer, user)->varies)
        return base_text(writer, operand);
    if (!is_vector(writer, user) || (operand->type.kind != TYPE_FLOAT && !is_mask(writer, operand)))
        return lane_text(writer, operand, is_vector(writer, user) ? piece * length : piece);
    if (is_vector(writer, operand))
        return piece_name(writer, operand, piece);
    const char *type = type_name(writer->arena, piece_shape(writer, user, operand->type), false);
    if (!fact_of(writer, operand)->varies)
        return TEXT("((%s)(%s))", type, base_text(writer, operand));
    const char **lanes = NEW(writer->arena, const char *, length);
    for (size_t lane = 0; lane < length; lane++)
        lanes[lane] = lane_text(writer, operand, piece * length + lane);
    return vector_of(writer->arena, type, lanes, length);
}

/* Through a type that may alias any other, since LLVM is free to read memory as another type than
 * the source. */
static void write_access(const struct bundle_writer *writer, const struct value *access, const char *number,
                         const char *pointer)
{
    bool is_store = access->opcode == IR_STORE;
    struct ir_type type = piece_shape(writer, access, (is_store ? OPERAND(access, 0) : access)->type);
    unsigned parts = type.length == 3 ? 3 : 1; /* a vector of three would take the room of four */
    type.length /= parts;
    fprintf(writer->out, "    { typedef %s __attribute__((aligned(%zu), may_alias)) cell;",
            type_name(writer->arena, type, false),
            parts > 1 ? min_size(access->alignment, type.bits / 8) : access->alignment);
    for (unsigned part = 0; part < parts; part++) {
        const char *cell =
            TEXT("((%s cell *)%s)[%u]", space_name(LAST(access->operands)->spaces), pointer, part);
        const char *variable = parts > 1 ? component_of(writer->arena, number, part) : number;
        fprintf(writer->out, " %s = %s;", is_store ? cell : variable, is_store ? variable : cell);
    }
    fputs(" }\n", writer->out);
}

static const char *query_text(const struct bundle_writer *writer, const struct value *query, size_t lane)
{
    const struct launch *launch = writer->bundle->launch;
    struct family family = writer->bundle->lanes.family;
    size_t axis = query->number;
    const char *id = fact_of(writer, query)->varies && axis == family.axis
                         ? TEXT("(id%zu + (member + %zu) * %zu)", axis, lane, family.stride)
                         : TEXT("id%zu", axis);
    return query_expression(writer->arena, query->name, launch_query_texts(writer->arena, launch, axis, id));
}

static const char *computation(const struct bundle_writer *writer, const struct value *value, size_t piece,
                               const char *const *operands)
{
    if (value->opcode == IR_QUERY)
        return query_text(writer, value, piece);
    if (value->opcode == IR_SELECT && is_constant(fact_of(writer, OPERAND(value, 0))))
        return operands[fact_of(writer, OPERAND(value, 0))->low ? 1 : 2];
    if (is_mask(writer, value))
        return float_comparison(writer->arena, value->name, operands[0], operands[1]);
    if (value->opcode == IR_PHI)
        return TEXT("next_%s", piece_name(writer, value, piece));
    if (value->opcode == IR_ALLOCA)
        return TEXT("room_%s", piece_name(writer, value, piece));
    struct value changed = *value;
    if (writer->bundle->contracts && is_named(value, "mad"))
        changed.name = "fmuladd";
    if (value->opcode == IR_ADDRESS && bundle_packing(writer->bundle, value)) {
        changed.number *= writer->bundle->width;
        changed.numbers.items = NEW(writer->arena, uint64_t, value->numbers.count);
        for (size_t i = 0; i < value->numbers.count; i++)
            changed.numbers.items[i] = value->numbers.items[i] * writer->bundle->width;
    }
    return expression(writer->arena, &changed, operands, false);
}

void write_statements(const struct bundle_writer *writer, const struct value *value)
{
    const char **operands = NEW(writer->arena, const char *, value->operands.count);
    for (size_t piece = 0; piece < piece_count(writer, value); piece++) {
        for (size_t i = 0; i < value->operands.count && value->opcode != IR_PHI; i++)
            operands[i] = operand_text(writer, value, piece, OPERAND(value, i));
        const char *name = piece_name(writer, value, piece);
        if (value->opcode == IR_LOAD)
            write_access(writer, value, name, operands[0]);
        else if (value->opcode == IR_STORE)
            write_access(writer, value, operands[0], operands[1]);
        else if (value->call == CALL_COPY || value->call == CALL_FILL)
            fprintf(writer->out, "    for (ulong byte = 0; byte < %s; byte++) %s[byte] = %s%s;\n",
                    operands[2], operands[0], operands[1], value->call == CALL_COPY ? "[byte]" : "");
        else if (value->type.kind == TYPE_VOID)
            fprintf(writer->out, "    %s;\n", computation(writer, value, piece, operands));
        else
            fprintf(writer->out, "    %s = %s;\n", name, computation(writer, value, piece, operands));
    }
}
