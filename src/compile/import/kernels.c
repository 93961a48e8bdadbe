#include "compile/import/import.h"
#include "compile/import/reader.h"
#include "kernel/import/import.h"

static const char *parameter_fact(struct ir_reader *reader, LLVMValueRef function, const char *kind,
                                  size_t place)
{
    value_list texts = function_metadata(function, kind);
    unsigned length = 0;
    const char *text = place < texts.count ? LLVMGetMDString(texts.items[place], &length) : NULL;
    if (!text)
        ir_refuse(reader, "parameters without a description");
    return text ? arena_copy(&memory, text, length) : "";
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

static void read_parameter(struct ir_reader *reader, LLVMValueRef function, unsigned place)
{
    const char *base = parameter_fact(reader, function, "kernel_arg_base_type", place);
    struct value *value = ir_read_value(reader, LLVMGetParam(function, place));
    struct ir_type type = value->type;
    value->opcode = IR_PARAMETER;
    value->number = place;
    enum parameter_kind kind = type.kind != TYPE_POINTER     ? PARAMETER_NUMBER
                               : type.space == SPACE_PRIVATE ? PARAMETER_STRUCT
                               : strchr(base, '*')           ? PARAMETER_POINTER
                               : starts_with(base, "image")  ? PARAMETER_IMAGE
                                                             : PARAMETER_SAMPLER;
    if (kind == PARAMETER_SAMPLER && strcmp(base, "sampler_t") != 0)
        ir_refuse(reader, arena_format(&memory, "a parameter of type %s", base));
    const char *name =
        kind == PARAMETER_IMAGE ? base : parameter_fact(reader, function, "kernel_arg_type", place);
    *APPEND(&memory, reader->kernel->parameters) = (struct parameter){
        kind, value, name, parameter_fact(reader, function, "kernel_arg_access_qual", place),
        .element = builtin_element(base)};
}

static void read_blocks(struct ir_reader *reader, LLVMValueRef function)
{
    block_list blocks = order_blocks(function);
    if (blocks.count != LLVMCountBasicBlocks(function))
        ir_refuse(reader, "a block that nothing leads to");
    ENUMERATE (index, block, blocks)
        table_set(&reader->indexes, &memory, (uintptr_t)*block, index);
    EACH (block, blocks) {
        APPEND(&memory, reader->kernel->blocks);
        for (LLVMValueRef at = LLVMGetFirstInstruction(*block); at && !reader->problem;
             at = LLVMGetNextInstruction(at)) {
            struct value *value = ir_read_value(reader, at);
            if (ir_read_instruction(reader, at, value))
                ir_place(reader, value);
        }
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

static bool requires_size(LLVMValueRef function)
{
    return function_metadata(function, "reqd_work_group_size").items ||
           function_metadata(function, "intel_reqd_sub_group_size").items;
}

static void describe_program(LLVMModuleRef module, struct kernel *kernel)
{
    kernel->can_demote_kernels = true;
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
        unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(global));
        kernel->has_variables |= space == SPACE_GLOBAL && !LLVMIsGlobalConstant(global);
        kernel->can_demote_kernels &= space != SPACE_LOCAL;
    }
    kernel->has_side_effects = kernel->has_variables;
    EACH_FUNCTION (function, module)
        kernel->can_demote_kernels &= !requires_size(function) &&
                                      !function_metadata(function, "work_group_size_hint").items &&
                                      !function_metadata(function, "vec_type_hint").items;
}

void write_kernels(LLVMModuleRef module, FILE *out)
{
    struct kernel common = {0};
    describe_program(module, &common);
    EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function) || LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv)
            continue;
        struct kernel kernel = common;
        struct ir_reader reader = {module, .kernel = &kernel};
        kernel.name = name_of(function);
        kernel.uses_groups = requires_size(function);
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            read_parameter(&reader, function, i);
        if (kernel.parameters.count > MAX_PARAMETERS)
            ir_refuse(&reader, "more than 64 parameters");
        read_blocks(&reader, function);
        if (!reader.problem) {
            EACH (value, kernel.values)
                restore_remainder(*value);
            let_discarded_values_overflow(&memory, &kernel);
        }
        pack_kernel(out, &kernel, reader.problem);
    }
}
