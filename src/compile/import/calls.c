/* What OpenCL's builtins and LLVM's intrinsics mean. */
#include "compile/import/reader.h"

#include <ctype.h>
#include <stdlib.h>

/* Takes one type off an Itanium mangling. NULL for images, samplers and the like. */
static const char *demangle_type(const char **at, const char **first_vector)
{
    static const char letters[] = "cahstijlmfd";
    static const char *const names[] = {"char", "char", "uchar", "short", "ushort", "int",
                                        "uint", "long", "ulong", "float", "double"};
    char *end;
    while (**at == 'P' || **at == 'K' || **at == 'V' || starts_with(*at, "U3AS"))
        *at += **at == 'U' ? strlen("U3AS1") : 1;
    if (starts_with(*at, "Dv")) {
        unsigned long length = strtoul(*at + 2, &end, 10);
        *at = end + (*end == '_');
        const char *element = demangle_type(at, first_vector);
        const char *vector = element ? arena_format(&memory, "%s%lu", element, length) : NULL;
        *first_vector = *first_vector ? *first_vector : vector;
        return vector;
    }
    if (starts_with(*at, "Dh") || starts_with(*at, "S_")) {
        *at += 2;
        return (*at)[-1] == 'h' ? "half" : *first_vector;
    }
    if (isdigit((unsigned char)**at)) {
        size_t length = strtoul(*at, &end, 10);
        *at = end + strnlen(end, length);
        return NULL;
    }
    const char *letter = **at ? strchr(letters, **at) : NULL;
    *at = letter ? *at + 1 : "";
    return letter ? names[letter - letters] : NULL;
}

static void demangle(struct value *call, const char *symbol)
{
    char *name;
    size_t length = strtoul(symbol + 2, &name, 10);
    length = strnlen(name, length);
    call->name = arena_copy(&memory, name, length);
    const char *at = name + length, *first_vector = NULL;
    while (call->operand_types.count < call->operands.count)
        *APPEND(&memory, call->operand_types) = demangle_type(&at, &first_vector);
}

static bool resolve_intrinsic(struct value *call, const char *name)
{
    static const struct {
        const char *start, *builtin;
        size_t operand_count;
        bool is_signed;
    } known[] = {
        {"smin.", "min", 2, true},          {"smax.", "max", 2, true},
        {"umin.", "min", 2, false},         {"umax.", "max", 2, false},
        {"abs.", "abs", 1, true},           {"ctpop.", "popcount", 1, false},
        {"uadd.sat.", "add_sat", 2, false}, {"usub.sat.", "sub_sat", 2, false},
        {"sadd.sat.", "add_sat", 2, true},  {"ssub.sat.", "sub_sat", 2, true},
        {"fshl.", "fshl", 3, false},        {"fshr.", "fshr", 3, false},
        {"fabs.", "fabs", 1, false},        {"copysign.", "copysign", 2, false},
        {"minnum.", "fmin", 2, false},      {"maxnum.", "fmax", 2, false},
        {"fmuladd.", "fmuladd", 3, false},
    };
    call->name = name;
    if (starts_with(name, "memcpy.") || starts_with(name, "memset.")) {
        call->call = starts_with(name, "memcpy.") ? CALL_COPY : CALL_FILL;
        call->operands.count = 3;
        return true;
    }
    EACH (operand, call->operands)
        call->call = (*operand)->type.kind == TYPE_POINTER ? CALL_OTHER : call->call;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (starts_with(name, known[i].start) && call->type.bits > 1) {
            call->name = known[i].builtin;
            call->operands.count = known[i].operand_count;
            while (call->operand_types.count < call->operands.count)
                *APPEND(&memory, call->operand_types) = type_name(&memory, call->type, known[i].is_signed);
        }
    return !starts_with(name, "lifetime.");
}

/* vloadN, vstoreN and their forms for halves take an index and a pointer, which become one address. */
static void resolve_vector_access(struct ir_reader *reader, struct value *call)
{
    bool is_store = starts_with(call->name, "vstore"), is_half = strstr(call->name, "_half");
    struct ir_type type = is_store ? OPERAND(call, 0)->type : call->type;
    struct value **index = &OPERAND(call, is_store), **pointer = index + 1;
    call->alignment = is_half ? 2 : type.bits / 8;
    call->size = type.length * call->alignment;
    struct value *address = ir_new_value(reader, IR_ADDRESS, (*pointer)->type);
    *APPEND(&memory, address->operands) = *pointer;
    *APPEND(&memory, address->operands) = *index;
    *APPEND(&memory, address->numbers) = 1;
    *APPEND(&memory, address->numbers) = strstr(call->name, "a_half3") ? 8 : call->size;
    ir_place(reader, address);
    if (is_half) {
        *index = ir_integer(reader, 64, 0);
        *pointer = address;
        call->call = is_store ? CALL_WRITE : CALL_READ;
    } else {
        *index = address;
        call->operands.count--;
        call->opcode = is_store ? IR_STORE : IR_LOAD;
    }
}

static void resolve_query(struct ir_reader *reader, struct value *call)
{
    call->opcode = IR_QUERY;
    if (call->operands.count && OPERAND(call, 0)->opcode != IR_CONSTANT)
        ir_refuse(reader, "an axis that is chosen as it runs");
    else if (call->operands.count)
        call->number = OPERAND(call, 0)->numbers.items[0];
    if (call->number > 2)
        ir_refuse(reader, "a fourth axis");
    call->operands.count = 0;
    reader->kernel->uses_groups |= strstr(call->name, "local") || strstr(call->name, "group");
}

static enum call_kind classify(struct ir_reader *reader, const struct value *call)
{
    const char *name = call->name;
    if (starts_with(name, "read_image"))
        return CALL_IMAGE_READ;
    if (starts_with(name, "write_image"))
        return CALL_IMAGE_WRITE;
    if (starts_with(name, "get_image_"))
        return CALL_IMAGE_SIZE;
    if (is_among(name, " sincos fract modf frexp remquo lgamma_r "))
        return CALL_OTHER;
    bool is_pure = call->type.kind != TYPE_VOID && call->type.kind != TYPE_POINTER &&
                   !strstr(name, "group") && !starts_with(name, "get_") && !starts_with(name, "clock");
    EACH (operand, call->operands)
        is_pure &= (*operand)->type.kind != TYPE_POINTER;
    reader->kernel->cooperates |= !is_pure;
    reader->kernel->uses_groups |= strstr(name, "group") != NULL;
    reader->kernel->has_barriers |= strstr(name, "barrier") != NULL;
    /* A wrapper can stand in for the queries above, but not for these. */
    if (starts_with(name, "get_") && !strstr(name, "sub_group"))
        ir_refuse(reader, arena_format(&memory, "a call of %s", name));
    return is_pure ? CALL_PURE : CALL_OTHER;
}

bool ir_resolve_call(struct ir_reader *reader, struct value *call, LLVMValueRef callee)
{
    const char *symbol = name_of(callee);
    if (starts_with(symbol, "llvm."))
        return resolve_intrinsic(call, symbol + strlen("llvm."));
    if (strcmp(symbol, "printf") == 0) {
        call->call = CALL_PRINT;
        reader->kernel->has_side_effects = true;
        return true;
    }
    if (strcmp(symbol, "__translate_sampler_initializer") == 0 && OPERAND(call, 0)->opcode == IR_CONSTANT) {
        call->opcode = IR_SAMPLER;
        call->number = OPERAND(call, 0)->numbers.items[0];
        call->operands.count = 0;
        return false;
    }
    if (!LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee) || !starts_with(symbol, "_Z")) {
        ir_refuse(reader, arena_format(&memory, "a call of %s that cannot be inlined", symbol));
        return false;
    }
    demangle(call, symbol);
    if (is_named(call, "prefetch"))
        return false;
    if (is_among(call->name,
                 " get_global_id get_local_id get_group_id get_global_size get_local_size get_num_groups "
                 "get_global_offset get_work_dim "))
        resolve_query(reader, call);
    else if (starts_with(call->name, "vload") || starts_with(call->name, "vstore"))
        resolve_vector_access(reader, call);
    else
        call->call = classify(reader, call);
    return true;
}
