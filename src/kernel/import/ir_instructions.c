#include "kernel/import/reader.h"
#include "kernel/text.h"

static void add_operand(struct ir_reader *reader, struct value *value, struct value *operand)
{
    *APPEND(reader->arena, value->operands) = operand;
}

/* Gives the operand's type. */
static struct ir_type read_operand(struct ir_reader *reader, struct value *value)
{
    if (value->operands.count)
        ir_expect(reader, ",");
    struct ir_type type = ir_read_type(reader);
    ir_skip_attributes(reader);
    add_operand(reader, value, ir_read_value(reader, type));
    return type;
}

static struct ir_type read_pair(struct ir_reader *reader, struct value *value)
{
    struct ir_type type = read_operand(reader, value);
    ir_expect(reader, ",");
    add_operand(reader, value, ir_read_value(reader, type));
    return type;
}

static void read_target(struct ir_reader *reader, struct value *value)
{
    ir_accept(reader, ",");
    ir_accept(reader, "label");
    ir_expect(reader, "%");
    *APPEND(reader->arena, value->targets) = ir_read_number(reader);
}

static void read_alignment(struct ir_reader *reader, struct value *value, struct ir_type type)
{
    ir_expect(reader, ",");
    ir_expect(reader, "align");
    value->alignment = ir_read_number(reader);
    value->size = type.length == 3 ? type.size / 4 * 3 : type.size;
}

static void read_binary(struct ir_reader *reader, struct value *value)
{
    value->type = read_pair(reader, value);
}

static void read_unary(struct ir_reader *reader, struct value *value)
{
    value->type = read_operand(reader, value);
}

static void read_compare(struct ir_reader *reader, struct value *value)
{
    value->name = ir_read_word(reader);
    unsigned length = read_pair(reader, value).length;
    value->type = ir_integer_type(1);
    value->type.length = length;
}

static void read_cast(struct ir_reader *reader, struct value *value)
{
    read_operand(reader, value);
    ir_expect(reader, "to");
    value->type = ir_read_type(reader);
}

static void read_select(struct ir_reader *reader, struct value *value)
{
    for (size_t i = 0; i < 3; i++)
        value->type = read_operand(reader, value);
}

static void read_phi(struct ir_reader *reader, struct value *value)
{
    value->type = ir_read_type(reader);
    while (ir_accept(reader, "[")) {
        add_operand(reader, value, ir_read_value(reader, value->type));
        read_target(reader, value);
        ir_expect(reader, "]");
        ir_accept(reader, ",");
    }
}

static void read_extract(struct ir_reader *reader, struct value *value)
{
    struct ir_type vector = read_operand(reader, value);
    read_operand(reader, value);
    value->type = vector.parts.count ? vector.parts.items[0] : vector;
}

static void read_insert(struct ir_reader *reader, struct value *value)
{
    value->type = read_operand(reader, value);
    read_operand(reader, value);
    read_operand(reader, value);
}

static void read_shuffle(struct ir_reader *reader, struct value *value)
{
    read_insert(reader, value);
    value->type.length = OPERAND(value, 2)->type.length;
    value->type.size = value->type.bits / 8 * (size_t)(value->type.length + (value->type.length == 3));
}

static void read_address(struct ir_reader *reader, struct value *value)
{
    struct ir_type within = {.kind = TYPE_ARRAY};
    *APPEND(reader->arena, within.parts) = ir_read_type(reader);
    ir_expect(reader, ",");
    value->type = read_operand(reader, value);
    *APPEND(reader->arena, value->numbers) = 1;
    while (ir_accept(reader, ",") && !ir_accept(reader, "!")) {
        struct value *index = ir_read_typed_value(reader);
        size_t part = within.kind == TYPE_STRUCT && index->numbers.count ? index->numbers.items[0] : 0;
        if (part >= within.parts.count) {
            ir_refuse(reader, "an address within a scalar");
            return;
        }
        bool is_field = within.kind == TYPE_STRUCT;
        within = within.parts.items[part];
        value->number += is_field ? within.offset : 0;
        if (!is_field) {
            add_operand(reader, value, index);
            *APPEND(reader->arena, value->numbers) = within.size;
        }
    }
}

static void read_alloca(struct ir_reader *reader, struct value *value)
{
    read_alignment(reader, value, ir_read_type(reader));
    value->type = (struct ir_type){TYPE_POINTER, 64, 1, SPACE_PRIVATE, .size = 8};
    value->spaces = 1U << SPACE_PRIVATE;
}

static void read_load(struct ir_reader *reader, struct value *value)
{
    reader->kernel->cooperates |= ir_accept(reader, "volatile");
    value->type = ir_read_type(reader);
    ir_expect(reader, ",");
    read_operand(reader, value);
    read_alignment(reader, value, value->type);
}

static void read_store(struct ir_reader *reader, struct value *value)
{
    reader->kernel->cooperates |= ir_accept(reader, "volatile");
    struct ir_type type = read_operand(reader, value);
    read_operand(reader, value);
    read_alignment(reader, value, type);
}

static void read_branch(struct ir_reader *reader, struct value *value)
{
    if (!ir_accept(reader, "label")) {
        read_operand(reader, value);
        add_operand(reader, value, ir_integer(reader, 1, 0));
        read_target(reader, value);
    }
    read_target(reader, value);
}

static void read_switch(struct ir_reader *reader, struct value *value)
{
    read_operand(reader, value);
    read_target(reader, value);
    ir_expect(reader, "[");
    while (ir_accept(reader, "\n") && !ir_accept(reader, "]")) {
        add_operand(reader, value, ir_read_typed_value(reader));
        read_target(reader, value);
    }
}

static bool read_call(struct ir_reader *reader, struct value *value)
{
    value->opcode = IR_CALL;
    value->type = ir_read_type(reader);
    reader->at += strcspn(reader->at, "@\n"); /* past the signature of a variadic function */
    ir_expect(reader, "@");
    const char *symbol = ir_read_word(reader);
    if (starts_with(symbol, "llvm.experimental.noalias") || starts_with(symbol, "llvm.assume"))
        return false;
    ir_expect(reader, "(");
    while (!reader->problem && !ir_accept(reader, ")"))
        read_operand(reader, value);
    return !reader->problem && ir_resolve_call(reader, value, symbol);
}

static const struct {
    const char *names;
    enum opcode opcode;
    void (*read)(struct ir_reader *reader, struct value *value);
} forms[] = {
    {" add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv ", IR_BINARY,
     read_binary},
    {" trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp bitcast addrspacecast ", IR_CAST, read_cast},
    {" freeze ", IR_CAST, read_unary},
    {" fneg ", IR_NEGATE, read_unary},
    {" icmp fcmp ", IR_COMPARE, read_compare},
    {" select ", IR_SELECT, read_select},
    {" phi ", IR_PHI, read_phi},
    {" extractelement ", IR_EXTRACT, read_extract},
    {" insertelement ", IR_INSERT, read_insert},
    {" shufflevector ", IR_SHUFFLE, read_shuffle},
    {" getelementptr ", IR_ADDRESS, read_address},
    {" alloca ", IR_ALLOCA, read_alloca},
    {" load ", IR_LOAD, read_load},
    {" store ", IR_STORE, read_store},
    {" br ", IR_BRANCH, read_branch},
    {" switch ", IR_BRANCH, read_switch},
    {" ret ", IR_RETURN, NULL},
};

bool ir_read_instruction(struct ir_reader *reader, struct value *value)
{
    ir_accept(reader, "tail");
    value->name = ir_read_word(reader);
    value->cannot_overflow = ir_skip_attributes(reader);
    if (is_named(value, "call"))
        return read_call(reader, value);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (is_among(value->name, forms[i].names)) {
            value->opcode = forms[i].opcode;
            if (forms[i].read)
                forms[i].read(reader, value);
            return true;
        }
    /* Where clang finds undefined behavior it drops code that the driver's compiler may keep. */
    if (is_named(value, "unreachable") && LAST(reader->kernel->blocks).values.count == 0 &&
        reader->kernel->blocks.count > 1) {
        value->opcode = IR_RETURN; /* the default of a switch that covers every case */
        return true;
    }
    ir_refuse(reader, arena_format(reader->arena, "the instruction %s", value->name));
    return false;
}
