#include "compile/import/reader.h"

void ir_refuse(struct ir_reader *reader, const char *problem)
{
    if (!reader->problem)
        reader->problem = problem;
}

static struct ir_type read_vector(struct ir_reader *reader, LLVMTypeRef type)
{
    struct ir_type vector = ir_read_type(reader, LLVMGetElementType(type));
    unsigned count = vector.length = LLVMGetVectorSize(type);
    if (vector.kind == TYPE_POINTER || count < 2 || count > 16 || (count != 3 && count & (count - 1)))
        ir_refuse(reader, "a vector that OpenCL C does not have");
    vector.size *= count + (count == 3);
    return vector;
}

struct ir_type ir_read_type(struct ir_reader *reader, LLVMTypeRef type)
{
    if (!LLVMTypeIsSized(type))
        return (struct ir_type){0};
    struct ir_type read = {TYPE_POINTER, 64, 1, .size = size_of(reader->module, type)};
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind:
        return read_vector(reader, type);
    case LLVMIntegerTypeKind:
        return (struct ir_type){TYPE_INTEGER, LLVMGetIntTypeWidth(type), 1, .size = read.size};
    case LLVMPointerTypeKind:
        read.space = (enum space)min_size(LLVMGetPointerAddressSpace(type), SPACE_GENERIC);
        return read;
    case LLVMTargetExtTypeKind:
        read.space = strstr(LLVMGetTargetExtTypeName(type), "Sampler") ? SPACE_CONSTANT
                     : strstr(LLVMGetTargetExtTypeName(type), "Event") ? SPACE_PRIVATE
                                                                       : SPACE_GLOBAL;
        return read;
    case LLVMArrayTypeKind:
    case LLVMStructTypeKind:
        return (struct ir_type){TYPE_AGGREGATE, 0, 1, .size = read.size};
    default:
        return (struct ir_type){TYPE_FLOAT, 8 * (unsigned)read.size, 1, .size = read.size};
    }
}

struct value *ir_new_value(struct ir_reader *reader, enum opcode opcode, struct ir_type type)
{
    struct value *value = NEW(&memory, struct value, 1);
    *value = (struct value){opcode, .type = type, .index = reader->kernel->values.count, .block = NONE};
    *APPEND(&memory, reader->kernel->values) = value;
    return value;
}

struct value *ir_integer(struct ir_reader *reader, unsigned bits, uint64_t number)
{
    struct value *constant = ir_new_value(reader, IR_CONSTANT, ir_read_type(reader, LLVMIntType(bits)));
    *APPEND(&memory, constant->numbers) = number;
    return constant;
}

static uint64_t read_component(struct ir_reader *reader, LLVMValueRef constant, unsigned bits)
{
    if (constant && (LLVMIsUndef(constant) || LLVMIsNull(constant)))
        return 0;
    if (constant && bits <= 64 && (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant)))
        return LLVMConstIntGetZExtValue(LLVMConstBitCast(constant, LLVMIntType(bits)));
    ir_refuse(reader, "a constant that is no number");
    return 0;
}

/* A variable, or an expression around one, of which only the address space matters. */
static struct value *read_global(struct ir_reader *reader, LLVMValueRef constant, struct ir_type type)
{
    while (LLVMIsAConstantExpr(constant))
        constant = LLVMGetOperand(constant, 0);
    struct value *global = ir_new_value(reader, IR_GLOBAL, type);
    if (LLVMIsAGlobalVariable(constant))
        global->spaces = 1U << ir_read_type(reader, LLVMTypeOf(constant)).space;
    else
        ir_refuse(reader, "a pointer made from a number");
    return global;
}

struct value *ir_read_value(struct ir_reader *reader, LLVMValueRef original)
{
    struct ir_type type = ir_read_type(reader, LLVMTypeOf(original));
    if (!LLVMIsConstant(original)) {
        if (table_get(&reader->indexes, (uintptr_t)original) == NONE)
            table_set(&reader->indexes, &memory, (uintptr_t)original,
                      ir_new_value(reader, IR_UNDEFINED, type)->index);
        return reader->kernel->values.items[table_get(&reader->indexes, (uintptr_t)original)];
    }
    if (type.kind == TYPE_POINTER && !LLVMIsUndef(original) && !LLVMIsNull(original))
        return read_global(reader, original, type);
    struct value *constant = ir_new_value(reader, IR_CONSTANT, type);
    for (unsigned i = 0; i < type.length; i++)
        *APPEND(&memory, constant->numbers) = read_component(
            reader, type.length > 1 ? LLVMGetAggregateElement(original, i) : original, type.bits);
    return constant;
}

void ir_place(struct ir_reader *reader, struct value *value)
{
    value->block = reader->kernel->blocks.count - 1;
    *APPEND(&memory, LAST(reader->kernel->blocks).values) = value;
}
