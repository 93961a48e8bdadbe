#include "kernel/import/import.h"
#include "kernel/import/reader.h"
#include "kernel/ir/analyses.h"
#include "kernel/text.h"

#include <ctype.h>
#include <stdlib.h>

static const char *line_end(const char *at)
{
    return at + strcspn(at, "\n");
}

static void next_line(struct ir_reader *reader)
{
    reader->at = line_end(reader->at);
    reader->at += *reader->at == '\n';
}

static const char *find_definition(struct ir_reader *reader, const char *name)
{
    const char *start = arena_format(reader->arena, " spir_kernel void @%s(", name);
    for (const char *line = reader->module; (line = strstr(line, "\ndefine ")) != NULL; line++) {
        const char *found = memmem(line, strcspn(line + 1, "\n") + 1, start, strlen(start));
        if (found)
            return found + strlen(start);
    }
    ir_refuse(reader, "no definition in the source");
    return "";
}

/* One string of the list that the definition's line names as !key. */
static const char *metadata_text(struct ir_reader *reader, const char *line, const char *key, size_t place)
{
    const char *mention = strstr(line, arena_format(reader->arena, "!%s !", key));
    unsigned long number = mention ? strtoul(mention + strlen(key) + 3, NULL, 10) : 0;
    const char *at = mention ? strstr(line, arena_format(reader->arena, "\n!%lu = ", number)) : NULL;
    for (size_t quote = 0; at && quote <= 2 * place; quote++)
        at = strchr(at + 1, '"');
    if (!at)
        ir_refuse(reader, "parameters without a description");
    return at ? arena_copy(reader->arena, at + 1, strcspn(at + 1, "\"")) : "";
}

static const char *builtin_element(const char *base_type)
{
    static const char *const names[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                        "long", "ulong", "half",  "float",  "double"};
    size_t length = strcspn(base_type, " *");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && starts_with(base_type, names[i]))
            return names[i];
    return NULL;
}

static void read_parameter(struct ir_reader *reader, const char *line)
{
    size_t place = reader->kernel->parameters.count;
    struct ir_type type = ir_read_type(reader);
    const char *base = metadata_text(reader, line, "kernel_arg_base_type", place);
    struct value *value = ir_numbered_value(reader, place);
    value->opcode = IR_PARAMETER;
    value->type = type;
    value->number = place;
    enum parameter_kind kind = type.kind != TYPE_POINTER     ? PARAMETER_NUMBER
                               : type.space == SPACE_PRIVATE ? PARAMETER_STRUCT
                               : strchr(base, '*')           ? PARAMETER_POINTER
                               : starts_with(base, "image")  ? PARAMETER_IMAGE
                                                             : PARAMETER_SAMPLER;
    if (kind == PARAMETER_SAMPLER && strcmp(base, "sampler_t") != 0)
        ir_refuse(reader, arena_format(reader->arena, "a parameter of type %s", base));
    const char *name = kind == PARAMETER_IMAGE ? base : metadata_text(reader, line, "kernel_arg_type", place);
    *APPEND(reader->arena, reader->kernel->parameters) =
        (struct parameter){kind, value, name, metadata_text(reader, line, "kernel_arg_access_qual", place),
                           .element = builtin_element(base)};
    const char *own_name = strstr(reader->at, arena_format(reader->arena, " %%%zu", place));
    reader->at = own_name ? own_name + 2 : "";
    ir_read_number(reader);
}

static void read_blocks(struct ir_reader *reader, struct table *block_by_number)
{
    struct kernel *kernel = reader->kernel;
    table_set(block_by_number, reader->arena, kernel->parameters.count, 0);
    APPEND(reader->arena, kernel->blocks);
    for (next_line(reader); !reader->problem && *reader->at != '}'; next_line(reader)) {
        if (isdigit((unsigned char)*reader->at)) {
            table_set(block_by_number, reader->arena, ir_read_number(reader), kernel->blocks.count);
            APPEND(reader->arena, kernel->blocks);
        } else if (*reader->at != '\n') {
            struct value *value = ir_accept(reader, "%")
                                      ? ir_numbered_value(reader, ir_read_number(reader))
                                      : ir_new_value(reader, IR_UNDEFINED, (struct ir_type){0});
            ir_accept(reader, "=");
            if (ir_read_instruction(reader, value))
                ir_place(reader, value);
        }
    }
}

/* Gives each block its place in reverse postorder, counting down from *left. */
static void number_blocks(const struct kernel *kernel, size_t block, size_t *places, size_t *left)
{
    places[block] = NONE;
    const index_list *targets = &terminator(kernel, block)->targets;
    for (size_t i = targets->count; i-- > 0;)
        if (places[targets->items[i]] == 0)
            number_blocks(kernel, targets->items[i], places, left);
    places[block] = (*left)--;
}

static void order_blocks(struct ir_reader *reader, const struct table *block_by_number)
{
    struct kernel *kernel = reader->kernel;
    EACH (value, kernel->values)
        EACH (target, (*value)->targets)
            *target = table_get(block_by_number, *target);
    size_t left = kernel->blocks.count, *places = NEW(reader->arena, size_t, left); /* from 1 */
    number_blocks(kernel, 0, places, &left);
    if (left) {
        ir_refuse(reader, "a block that nothing leads to");
        return;
    }
    struct block *ordered = NEW(reader->arena, struct block, kernel->blocks.count);
    EACH (block, kernel->blocks)
        ordered[places[INDEX_IN(kernel->blocks, block)] - 1] = *block;
    kernel->blocks.items = ordered;
    EACH (value, kernel->values) {
        (*value)->block = (*value)->block == NONE ? NONE : places[(*value)->block] - 1;
        EACH (target, (*value)->targets)
            *target = places[*target] - 1;
    }
}

/* LLVM turns a remainder into a - a / b * b, whose range is harder to see. */
static void restore_remainder(struct value *value)
{
    if (value->opcode != IR_BINARY || !is_named(value, "sub") || !is_named(OPERAND(value, 1), "mul"))
        return;
    struct value *quotient = OPERAND(OPERAND(value, 1), 0), *divisor = OPERAND(OPERAND(value, 1), 1);
    if ((!is_named(quotient, "sdiv") && !is_named(quotient, "udiv")) ||
        OPERAND(quotient, 0) != OPERAND(value, 0))
        return;
    const struct value *other = OPERAND(quotient, 1);
    bool are_scalar_constants =
        divisor->opcode == IR_CONSTANT && other->opcode == IR_CONSTANT && divisor->numbers.count == 1;
    if (divisor == other || (are_scalar_constants && divisor->numbers.items[0] == other->numbers.items[0])) {
        value->name = is_named(quotient, "sdiv") ? "srem" : "urem";
        value->cannot_overflow = false; /* that was said of the difference, and would make a urem signed */
        OPERAND(value, 1) = divisor;
    }
}

enum exposure { EXPOSURE_NONE, EXPOSURE_DISCARDED, EXPOSURE_EXTENDED };

/* LLVM computes both sides of a select, so the one that is discarded may overflow after all. That matters
 * where its sign is extended, since one work-item's value may then stand in for its neighbors'. */
static void drop_overflow_flags(struct value *value, enum exposure exposure, enum exposure *exposures)
{
    if (value->opcode == IR_ADDRESS || is_named(value, "sext") || is_named(value, "ashr"))
        exposure = EXPOSURE_EXTENDED;
    bool was_asked_for = value->opcode == IR_PHI || value->opcode == IR_LOAD || value->call != CALL_PURE;
    if (exposures[value->index] >= exposure || was_asked_for)
        return;
    exposures[value->index] = exposure;
    value->cannot_overflow &= exposure != EXPOSURE_EXTENDED;
    EACH (operand, value->operands)
        drop_overflow_flags(*operand, exposure, exposures);
}

static void let_discarded_values_overflow(struct arena *arena, const struct kernel *kernel)
{
    enum exposure *exposures = NEW(arena, enum exposure, kernel->values.count);
    EACH (item, kernel->values) {
        const struct value *value = *item;
        bool may_discard = value->opcode == IR_SELECT || is_named(value, "freeze");
        for (size_t i = value->opcode == IR_SELECT; may_discard && i < value->operands.count; i++)
            drop_overflow_flags(OPERAND(value, i), EXPOSURE_DISCARDED, exposures);
    }
}

thneed_status ir_read_kernel(struct arena *arena, const char *module, const char *name, struct kernel *kernel)
{
    *kernel = (struct kernel){.name = name};
    struct ir_reader reader = {arena, module, "", .kernel = kernel};
    const char *line = reader.at = find_definition(&reader, name);
    while (!reader.problem && !ir_accept(&reader, ")")) {
        read_parameter(&reader, line);
        ir_accept(&reader, ",");
    }
    static const char requirement[] = "reqd_";
    kernel->uses_groups = memmem(line, strcspn(line, "\n"), requirement, strlen(requirement));
    kernel->has_side_effects = kernel->has_variables = strstr(module, " addrspace(1) global ");
    kernel->can_demote_kernels =
        !strstr(module, " addrspace(3) global ") && !strstr(module, requirement) && !strstr(module, "_hint ");
    if (kernel->parameters.count > MAX_PARAMETERS)
        ir_refuse(&reader, "more than 64 parameters");
    struct table block_by_number = {0};
    read_blocks(&reader, &block_by_number);
    if (!reader.problem)
        order_blocks(&reader, &block_by_number);
    if (reader.problem)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it has %s", reader.problem);
    EACH (value, kernel->values)
        restore_remainder(*value);
    let_discarded_values_overflow(arena, kernel);
    return ir_describe(kernel);
}
