#include "kernel/import/reader.h"
#include "kernel/text.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_TYPE_DEPTH = 32, POINTER_SIZE = 8 };

void ir_refuse(struct ir_reader *reader, const char *problem)
{
    if (!reader->problem)
        reader->problem = problem;
    reader->at = "";
}

static void refuse_text(struct ir_reader *reader)
{
    int length = (int)min_size(strcspn(reader->at, "\n"), 40);
    ir_refuse(reader, arena_format(reader->arena, "\"%.*s\" in its LLVM form", length, reader->at));
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '.' || letter == '$';
}

static void skip_spaces(struct ir_reader *reader)
{
    reader->at += strspn(reader->at, " ");
}

bool ir_accept(struct ir_reader *reader, const char *text)
{
    skip_spaces(reader);
    size_t length = strlen(text);
    if (!starts_with(reader->at, text) || (is_word_letter(*text) && is_word_letter(reader->at[length])))
        return false;
    reader->at += length;
    return true;
}

void ir_expect(struct ir_reader *reader, const char *text)
{
    if (!ir_accept(reader, text))
        refuse_text(reader);
}

static const char *peek_word(struct ir_reader *reader)
{
    skip_spaces(reader);
    size_t length = 0;
    while (is_word_letter(reader->at[length]))
        length++;
    return arena_copy(reader->arena, reader->at, length);
}

const char *ir_read_word(struct ir_reader *reader)
{
    const char *word = peek_word(reader);
    reader->at += strlen(word);
    if (!*word)
        refuse_text(reader);
    return word;
}

uint64_t ir_read_number(struct ir_reader *reader)
{
    char *end;
    uint64_t number = strtoull(reader->at, &end, 10);
    if (end == reader->at)
        refuse_text(reader);
    else
        reader->at = end;
    return number;
}

static void skip_parentheses(struct ir_reader *reader)
{
    for (size_t open = 0; *reader->at;) {
        open += (size_t)(*reader->at == '(') - (size_t)(*reader->at == ')');
        reader->at++;
        if (open == 0)
            return;
    }
}

bool ir_skip_attributes(struct ir_reader *reader)
{
    static const char attributes[] =
        " align nsw nuw exact inbounds noundef nocapture readonly writeonly readnone noalias nonnull zeroext "
        "signext immarg returned fast reassoc nnan ninf nsz arcp contract afn spir_func fastcc spir_kernel "
        "nofree dereferenceable dereferenceable_or_null ";
    bool has_nsw = false;
    for (const char *word; is_among(word = peek_word(reader), attributes);) {
        reader->at += strlen(word);
        has_nsw |= strcmp(word, "nsw") == 0;
        if (strcmp(word, "align") == 0)
            ir_read_number(reader);
        if (*reader->at == '(')
            skip_parentheses(reader);
    }
    return has_nsw;
}

static struct ir_type scalar_type(enum type_kind kind, unsigned bits)
{
    size_t size = 1;
    while (size * 8 < bits)
        size *= 2;
    return (struct ir_type){.kind = kind, .bits = bits, .length = 1, .size = size, .alignment = size};
}

struct ir_type ir_integer_type(unsigned bits)
{
    return scalar_type(TYPE_INTEGER, bits);
}

static struct ir_type read_struct(struct ir_reader *reader, bool is_packed)
{
    struct ir_type type = {.kind = TYPE_STRUCT, .length = 1, .alignment = 1};
    while (!reader->problem && !ir_accept(reader, "}")) {
        struct ir_type field = ir_read_type(reader);
        size_t alignment = is_packed ? 1 : max_size(field.alignment, 1);
        field.offset = round_up(type.size, alignment);
        type.size = field.offset + field.size;
        type.alignment = max_size(type.alignment, alignment);
        *APPEND(reader->arena, type.parts) = field;
        ir_accept(reader, ",");
    }
    if (is_packed)
        ir_expect(reader, ">");
    type.size = round_up(type.size, type.alignment);
    return type;
}

static struct ir_type read_sequence(struct ir_reader *reader, bool is_vector)
{
    size_t count = ir_read_number(reader);
    ir_expect(reader, "x");
    struct ir_type element = ir_read_type(reader);
    ir_expect(reader, is_vector ? ">" : "]");
    struct ir_type type = {TYPE_ARRAY, .length = 1, .size = count * element.size,
                           .alignment = element.alignment};
    if (is_vector) {
        if (element.kind == TYPE_POINTER || count < 2 || count > 16 || (count != 3 && count & (count - 1)))
            ir_refuse(reader, "a vector that OpenCL C does not have");
        size_t size = (count + (count == 3)) * element.size;
        type = (struct ir_type){element.kind, element.bits, (unsigned)count, .size = size, .alignment = size};
    }
    *APPEND(reader->arena, type.parts) = element;
    return type;
}

static struct ir_type read_named_type(struct ir_reader *reader)
{
    const char *start = arena_format(reader->arena, "\n%%%s = type ", ir_read_word(reader));
    const char *definition = strstr(reader->module, start), *after = reader->at;
    if (!definition) {
        refuse_text(reader);
        return (struct ir_type){0};
    }
    reader->at = definition + strlen(start);
    struct ir_type type = ir_read_type(reader);
    reader->at = reader->problem ? "" : after;
    return type;
}

static struct ir_type read_type(struct ir_reader *reader)
{
    if (ir_accept(reader, "%"))
        return read_named_type(reader);
    if (ir_accept(reader, "<{"))
        return read_struct(reader, true);
    if (ir_accept(reader, "{"))
        return read_struct(reader, false);
    if (ir_accept(reader, "<"))
        return read_sequence(reader, true);
    if (ir_accept(reader, "["))
        return read_sequence(reader, false);
    if (ir_accept(reader, "ptr")) {
        struct ir_type type = scalar_type(TYPE_POINTER, POINTER_SIZE * 8);
        if (ir_accept(reader, "addrspace")) {
            ir_expect(reader, "(");
            type.space = (enum space)min_size(ir_read_number(reader), SPACE_GENERIC);
            ir_expect(reader, ")");
        }
        return type;
    }
    static const char *const floats[] = {"half", "float", "double"};
    for (unsigned i = 0; i < COUNT_OF(floats); i++)
        if (ir_accept(reader, floats[i]))
            return scalar_type(TYPE_FLOAT, 16U << i);
    if (reader->at[0] == 'i' && isdigit((unsigned char)reader->at[1])) {
        reader->at++;
        return ir_integer_type((unsigned)ir_read_number(reader));
    }
    if (!ir_accept(reader, "metadata"))
        ir_expect(reader, "void");
    return (struct ir_type){0};
}

struct ir_type ir_read_type(struct ir_reader *reader)
{
    if (++reader->depth > MAX_TYPE_DEPTH)
        ir_refuse(reader, "a deeply nested type");
    struct ir_type type = reader->problem ? (struct ir_type){0} : read_type(reader);
    reader->depth--;
    return type;
}

struct value *ir_new_value(struct ir_reader *reader, enum opcode opcode, struct ir_type type)
{
    struct value *value = NEW(reader->arena, struct value, 1);
    *value = (struct value){opcode, .type = type, .index = reader->kernel->values.count, .block = NONE};
    *APPEND(reader->arena, reader->kernel->values) = value;
    return value;
}

struct value *ir_numbered_value(struct ir_reader *reader, uint64_t number)
{
    size_t index = table_get(&reader->value_by_number, number);
    if (index != NONE)
        return reader->kernel->values.items[index];
    struct value *value = ir_new_value(reader, IR_UNDEFINED, (struct ir_type){0});
    table_set(&reader->value_by_number, reader->arena, number, value->index);
    return value;
}

struct value *ir_integer(struct ir_reader *reader, unsigned bits, uint64_t number)
{
    struct value *constant = ir_new_value(reader, IR_CONSTANT, ir_integer_type(bits));
    *APPEND(reader->arena, constant->numbers) = number;
    return constant;
}

union double_bits {
    uint64_t bits;
    double number;
};

/* LLVM writes a float as the double of the same value. */
static uint32_t narrow_to_float(union double_bits wide)
{
    if ((wide.bits >> 52 & 0x7ff) == 0x7ff)
        return (uint32_t)((wide.bits >> 63) << 31 | 0x7f800000 | (wide.bits >> 29 & 0x7fffff));
    uint32_t bits;
    memcpy(&bits, &(float){(float)wide.number}, sizeof bits);
    return bits;
}

static uint64_t read_float(struct ir_reader *reader, unsigned bits)
{
    union double_bits wide;
    char *end;
    if (starts_with(reader->at, "0x"))
        wide.bits = strtoull(reader->at + (bits == 16 ? strlen("0xH") : 0), &end, 16);
    else
        wide.number = strtod(reader->at, &end);
    if (end == reader->at)
        refuse_text(reader);
    else
        reader->at = end;
    return bits == 32 ? narrow_to_float(wide) : wide.bits;
}

static bool accept_zero(struct ir_reader *reader)
{
    return ir_accept(reader, "undef") || ir_accept(reader, "poison") || ir_accept(reader, "null") ||
           ir_accept(reader, "zeroinitializer") || ir_accept(reader, "false");
}

static uint64_t read_component(struct ir_reader *reader, struct ir_type type)
{
    if (accept_zero(reader))
        return 0;
    if (ir_accept(reader, "true"))
        return 1;
    if (type.kind == TYPE_FLOAT)
        return read_float(reader, type.bits);
    uint64_t number = ir_read_number(reader);
    return type.bits < 64 ? number & ((UINT64_C(1) << type.bits) - 1) : number;
}

/* A name, or an expression around one, of which only the address space matters. */
static struct value *read_global(struct ir_reader *reader, struct ir_type type)
{
    const char *start = reader->at;
    if (ir_accept(reader, "@")) {
        ir_read_word(reader);
    } else {
        reader->at += strcspn(reader->at, "(\n");
        skip_parentheses(reader);
    }
    const char *text = reader->problem ? "" : arena_copy(reader->arena, start, (size_t)(reader->at - start));
    if (!strchr(text, '@'))
        ir_refuse(reader, "a pointer made from a number");
    struct value *global = ir_new_value(reader, IR_GLOBAL, type);
    global->spaces = 1U << (strstr(text, "addrspace(3)") ? SPACE_LOCAL : type.space);
    return global;
}

struct value *ir_read_value(struct ir_reader *reader, struct ir_type type)
{
    if (ir_accept(reader, "%")) {
        struct value *value = ir_numbered_value(reader, ir_read_number(reader));
        if (value->opcode == IR_UNDEFINED)
            value->type = type; /* it is defined further down */
        return value;
    }
    bool is_zero = accept_zero(reader);
    if (!is_zero && type.kind == TYPE_POINTER)
        return read_global(reader, type);
    struct value *constant = ir_new_value(reader, IR_CONSTANT, type);
    bool has_list = !is_zero && type.length > 1;
    for (unsigned i = 0; i < max_size(type.length, 1); i++) {
        if (has_list) {
            ir_expect(reader, i ? "," : "<");
            ir_read_type(reader);
        }
        *APPEND(reader->arena, constant->numbers) = is_zero ? 0 : read_component(reader, type);
    }
    if (has_list)
        ir_expect(reader, ">");
    return constant;
}

struct value *ir_read_typed_value(struct ir_reader *reader)
{
    struct ir_type type = ir_read_type(reader);
    ir_skip_attributes(reader);
    return ir_read_value(reader, type);
}

void ir_place(struct ir_reader *reader, struct value *value)
{
    value->block = reader->kernel->blocks.count - 1;
    *APPEND(reader->arena, LAST(reader->kernel->blocks).values) = value;
}
