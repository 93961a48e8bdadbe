/* Each of LLVM's values becomes a variable. Integers are unsigned, and a vector of truth values has 0 or -1
 * in 32 bits. */
#include "base/table.h"
#include "compile/source/source.h"
#include "compile/tile/flow.h"

#define TEXT(...) arena_format(&memory, __VA_ARGS__)

struct printer {
    FILE *out;
    struct table numbers; /* of values and blocks */
    bool has_failed, has_doubles;
};

static unsigned length_of(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

static LLVMTypeRef element_of(LLVMTypeRef type)
{
    return length_of(type) > 1 ? LLVMGetElementType(type) : type;
}

static unsigned width_of(LLVMTypeRef type)
{
    type = element_of(type);
    return type == LLVMFloatType() || type == I1 ? 32
           : type == LLVMDoubleType()            ? 64
                                                 : LLVMGetIntTypeWidth(type);
}

static const char *integer_name(struct printer *printer, unsigned width, unsigned length, bool is_signed)
{
    const char *name = width == 8 ? "char" : width == 16 ? "short" : width == 32 ? "int" : "long";
    printer->has_failed |= width < 8 || width & (width - 1);
    return TEXT(length > 1 ? "%s%s%u" : "%s%s", is_signed ? "" : "u", name, length);
}

static const char *name_type(struct printer *printer, LLVMTypeRef type, bool is_signed)
{
    if (type == POINTER)
        return "global uchar *";
    if (LLVMGetTypeKind(element_of(type)) == LLVMIntegerTypeKind)
        return integer_name(printer, width_of(type), length_of(type), is_signed || element_of(type) == I1);
    printer->has_doubles |= width_of(type) == 64;
    return TEXT(length_of(type) > 1 ? "%s%u" : "%s", width_of(type) == 64 ? "double" : "float",
                length_of(type));
}

static size_t number_of(struct printer *printer, const void *thing)
{
    if (table_get(&printer->numbers, (uintptr_t)thing) == NONE)
        table_set(&printer->numbers, &memory, (uintptr_t)thing, printer->numbers.count);
    return table_get(&printer->numbers, (uintptr_t)thing);
}

static const char *text_of(struct printer *printer, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!LLVMIsConstant(value))
        return TEXT("v%zu", number_of(printer, value));
    if (length_of(type) > 1) {
        const char *list = text_of(printer, LLVMGetAggregateElement(value, 0));
        for (unsigned i = 1; !LLVMIsNull(value) && i < length_of(type); i++)
            list = TEXT("%s, %s", list, text_of(printer, LLVMGetAggregateElement(value, i)));
        return TEXT("((%s)(%s))", name_type(printer, type, false), list);
    }
    LLVMValueRef bits = LLVMIsUndef(value) ? number(0)
                        : type == I1       ? value
                                           : LLVMConstBitCast(value, LLVMIntType(width_of(type)));
    return TEXT("as_%s((%s)%lldL)", name_type(printer, type, false),
                integer_name(printer, width_of(type), 1, true), LLVMConstIntGetSExtValue(bits));
}

static const char *operand(struct printer *printer, LLVMValueRef instruction, unsigned place, bool is_signed)
{
    LLVMValueRef value = LLVMGetOperand(instruction, place);
    return is_signed ? TEXT("as_%s(%s)", name_type(printer, LLVMTypeOf(value), true), text_of(printer, value))
                     : text_of(printer, value);
}

static const char *print_comparison(struct printer *printer, LLVMValueRef at)
{
    static const char *const whole[] = {"==", "!=", ">", ">=", "<", "<=", ">", ">=", "<", "<="};
    static const char *const real[] = {NULL,     "isequal",     "isgreater",     "isgreaterequal",
                                       "isless", "islessequal", "islessgreater", "isordered"};
    static const char *const signs[] = {NULL, "==", ">", ">=", "<", "<=", NULL, NULL};
    bool is_real = LLVMIsAFCmpInst(at), is_negated = is_real && LLVMGetFCmpPredicate(at) >= LLVMRealUNO;
    unsigned predicate = is_negated ? LLVMRealPredicateTrue - LLVMGetFCmpPredicate(at)
                         : is_real  ? LLVMGetFCmpPredicate(at)
                                    : LLVMGetICmpPredicate(at) - LLVMIntEQ;
    bool is_signed = !is_real && predicate >= LLVMIntSGT - LLVMIntEQ;
    const char *a = operand(printer, at, 0, is_signed), *b = operand(printer, at, 1, is_signed),
               *sign = is_real ? signs[predicate] : whole[predicate];
    const char *text = sign ? TEXT("(%s %s %s)", a, sign, b) : TEXT("%s(%s, %s)", real[predicate], a, b);
    return TEXT("%sconvert_%s(%s)", is_negated ? "~" : "", name_type(printer, LLVMTypeOf(at), true), text);
}

static const char *print_cast(struct printer *printer, LLVMValueRef at)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
    const char *text = operand(printer, at, 0, opcode == LLVMSExt || opcode == LLVMSIToFP);
    if (element_of(LLVMTypeOf(LLVMGetOperand(at, 0))) == I1 && (opcode == LLVMZExt || opcode == LLVMUIToFP))
        text = TEXT("-%s", text);
    if (opcode != LLVMBitCast)
        text = TEXT("convert_%s(%s)", name_type(printer, LLVMTypeOf(at), opcode == LLVMFPToSI), text);
    return element_of(LLVMTypeOf(at)) == I1 ? TEXT("-(%s & 1)", text) : text;
}

static const char *print_binary(struct printer *printer, LLVMValueRef at)
{
    static const char *const signs[] = {
        [LLVMAdd] = "+",   [LLVMFAdd] = "+",  [LLVMSub] = "-",  [LLVMFSub] = "-", [LLVMMul] = "*",
        [LLVMFMul] = "*",  [LLVMUDiv] = "/",  [LLVMFDiv] = "/", [LLVMURem] = "%", [LLVMShl] = "<<",
        [LLVMLShr] = ">>", [LLVMAShr] = ">>", [LLVMAnd] = "&",  [LLVMOr] = "|",   [LLVMXor] = "^"};
    LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
    printer->has_failed |= element_of(LLVMTypeOf(at)) == I1 && opcode < LLVMAnd;
    return TEXT("%s %s %s", operand(printer, at, 0, opcode == LLVMAShr), signs[opcode],
                operand(printer, at, 1, opcode == LLVMAShr));
}

static const char *print_call(struct printer *printer, LLVMValueRef at)
{
    static const char *const builtins[][2] = {
        {"fma", "fma"},           {"fabs", "fabs"},     {"sqrt", "sqrt"},   {"floor", "floor"},
        {"ceil", "ceil"},         {"trunc", "trunc"},   {"rint", "rint"},   {"nearbyint", "rint"},
        {"roundeven", "rint"},    {"round", "round"},   {"minnum", "fmin"}, {"maxnum", "fmax"},
        {"copysign", "copysign"}, {"smin", "min"},      {"smax", "max"},    {"umin", "min"},
        {"umax", "max"},          {"ctpop", "popcount"}};
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(at)))
        return operand(printer, at, 0, false);
    const char *name = lanewise_intrinsic(at) + strlen("llvm."), *list = "";
    for (unsigned i = 0; i < LLVMGetNumArgOperands(at); i++)
        list = TEXT("%s%s%s", list, i ? ", " : "", operand(printer, at, i, is_among(name, " smin smax ")));
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (strcmp(name, builtins[i][0]) == 0)
            return TEXT("%s(%s)", builtins[i][1], list);
    printer->has_failed = true;
    return "";
}

/* Through a type that may alias any other, and lie anywhere that an element can. */
static const char *cell(struct printer *printer, LLVMValueRef pointer, LLVMTypeRef type)
{
    LLVMValueRef start = pointer;
    while (LLVMIsAGetElementPtrInst(start))
        start = LLVMGetOperand(start, 0);
    return TEXT("(*(%sglobal cell%u *)%s)", LLVMIsACallInst(start) ? "volatile " : "", length_of(type),
                text_of(printer, pointer));
}

static const char *print_value(struct printer *printer, LLVMValueRef at)
{
    LLVMTypeRef type = LLVMTypeOf(at);
    switch (LLVMGetInstructionOpcode(at)) {
    case LLVMPHI:
        return TEXT("next_%s", text_of(printer, at));
    case LLVMGetElementPtr:
        return TEXT("%s + %s", operand(printer, at, 0, false), operand(printer, at, 1, true));
    case LLVMLoad:
        return cell(printer, LLVMGetOperand(at, 0), type);
    case LLVMICmp:
    case LLVMFCmp:
        return print_comparison(printer, at);
    case LLVMSelect:
        return TEXT("convert_%s(%s) ? %s : %s", integer_name(printer, width_of(type), length_of(type), true),
                    operand(printer, at, 0, false), operand(printer, at, 1, false),
                    operand(printer, at, 2, false));
    case LLVMFNeg:
        return TEXT("-%s", operand(printer, at, 0, false));
    case LLVMExtractElement:
        return TEXT("%s.s%llx", operand(printer, at, 0, false),
                    LLVMConstIntGetZExtValue(LLVMGetOperand(at, 1)));
    case LLVMInsertElement:
        return operand(printer, at, 0, false);
    case LLVMShuffleVector:
        return TEXT("(%s)(%s.s0)", name_type(printer, type, false), operand(printer, at, 0, false));
    case LLVMCall:
        return print_call(printer, at);
    default:
        return LLVMIsACastInst(at) ? print_cast(printer, at) : print_binary(printer, at);
    }
}

static void print_jump(struct printer *printer, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    fputs("    {", printer->out);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
            if (LLVMGetIncomingBlock(phi, i) == from)
                fprintf(printer->out, " next_%s = %s;", text_of(printer, phi),
                        text_of(printer, LLVMGetIncomingValue(phi, i)));
    fprintf(printer->out, " goto block%zu; }\n", number_of(printer, to));
}

static void print_effect(struct printer *printer, LLVMValueRef at)
{
    FILE *out = printer->out;
    if (LLVMIsAStoreInst(at))
        fprintf(out, "    %s = %s;\n",
                cell(printer, LLVMGetOperand(at, 1), LLVMTypeOf(LLVMGetOperand(at, 0))),
                operand(printer, at, 0, false));
    if (starts_with(callee_name(at), "llvm.masked.store"))
        for (unsigned lane = 0; !LLVMIsNull(LLVMGetAggregateElement(LLVMGetOperand(at, 3), lane)); lane++)
            fprintf(out, "    (&%s)[%u] = %s.s%x;\n", cell(printer, LLVMGetOperand(at, 1), I32), lane,
                    operand(printer, at, 0, false), lane);
    if (LLVMIsAReturnInst(at))
        fputs("    return;\n", out);
    for (unsigned i = 0; LLVMIsABranchInst(at) && i < LLVMGetNumSuccessors(at); i++) {
        if (i == 0 && LLVMIsConditional(at))
            fprintf(out, "    if (%s)\n", text_of(printer, LLVMGetCondition(at)));
        print_jump(printer, LLVMGetInstructionParent(at), LLVMGetSuccessor(at, i));
    }
}

/* Where the routine loads its arguments from its call: -1 for their list, else the argument's number. */
static long long argument_number(LLVMValueRef load)
{
    LLVMValueRef address = LLVMGetOperand(load, 0),
                 start = LLVMIsAGetElementPtrInst(address) ? LLVMGetOperand(address, 0) : address;
    return LLVMIsAArgument(start) ? -1
           : start == address
               ? 0
               : LLVMConstIntGetSExtValue(LLVMGetOperand(address, 1)) / (long long)sizeof(void *);
}

static void print_instruction(struct printer *printer, LLVMValueRef at)
{
    LLVMTypeRef type = LLVMTypeOf(at);
    const char *name = text_of(printer, at);
    if (type == LLVMVoidType())
        print_effect(printer, at);
    else if (type == POINTER && LLVMIsALoadInst(at))
        fprintf(printer->out,
                argument_number(at) < 0 ? "    %s = buffer0;\n" : "    %s = buffer%lld + offset%lld;\n", name,
                argument_number(at), argument_number(at));
    else if (type == POINTER)
        fprintf(printer->out, "    %s = %s;\n", name, print_value(printer, at));
    else
        fprintf(printer->out, "    %s = as_%s(%s);\n", name, name_type(printer, type, false),
                print_value(printer, at));
    if (LLVMIsAInsertElementInst(at))
        fprintf(printer->out, "    %s.s%llx = %s;\n", name, LLVMConstIntGetZExtValue(LLVMGetOperand(at, 2)),
                operand(printer, at, 1, false));
}

const char *print_kernel(LLVMValueRef function, const char *name, size_t argument_count)
{
    struct text body, source;
    text_open(&memory, &body);
    struct printer printer = {.out = body.out};
    fprintf(body.out, "    ulong %s = get_global_id(0);\n", text_of(&printer, LLVMGetParam(function, 1)));
    fprintf(body.out, "    ulong %s = get_global_size(0);\n", text_of(&printer, LLVMGetParam(function, 2)));
    EACH_INSTRUCTION (at, function)
        for (size_t i = 0; LLVMTypeOf(*at) != LLVMVoidType() && i <= (LLVMIsAPHINode(*at) != NULL); i++)
            fprintf(body.out, "    %s %s%s;\n", name_type(&printer, LLVMTypeOf(*at), false), i ? "next_" : "",
                    text_of(&printer, *at));
    EACH_BLOCK (block, function) {
        fprintf(body.out, "block%zu:;\n", number_of(&printer, block));
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            print_instruction(&printer, at);
    }
    text_open(&memory, &source);
    fprintf(source.out, "#pragma OPENCL FP_CONTRACT OFF\n%s",
            printer.has_doubles ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "");
    for (unsigned length = 1; length <= MAX_LANES; length *= 2)
        fprintf(source.out, "typedef %s __attribute__((aligned(4), may_alias)) cell%u;\n",
                length > 1 ? TEXT("float%u", length) : "float", length);
    fprintf(source.out, "kernel void %s(", name);
    for (size_t i = 0; i < argument_count; i++)
        fprintf(source.out, "%sglobal uchar *buffer%zu, long offset%zu", i ? ", " : "", i, i);
    fprintf(source.out, ")\n{\n%s}\n", text_close(&memory, &body));
    const char *text = text_close(&memory, &source);
    return printer.has_failed ? NULL : text;
}
