/* What a kernel is given: its arguments, and its local variables. */
#include "compile/item/item.h"

#include <CL/cl.h>
#include <string.h>

enum { LOCAL_ALIGNMENT = 128 };

LLVMValueRef build_local_memory(struct item *item, size_t size)
{
    size_t start = item->local_size;
    item->local_size += round_up(size, LOCAL_ALIGNMENT);
    item->cooperates = true;
    return build_offset(LLVMGetParam(item->function, PARAMETER_LOCAL), number(start));
}

/* As kernels/builtins/images.cl has it. */
static thneed_status build_image(const struct image_layout *image, LLVMValueRef pixels, LLVMValueRef *handle)
{
    const char *channels = image_channels(image);
    if (!channels)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "an image has packed or sRGB channels (order %#zx, type %#zx)",
                    image->channel_order, image->channel_type);
    size_t count = max_size(strlen(channels), 1), components = 0, pitches[3];
    for (size_t i = 0; i < count; i++)
        components |= (size_t)(channels[i] - '0') << 4 * i;
    image_pitches(image, pitches);
    const size_t fields[] = {image->channel_order,
                             image->channel_type,
                             image_pixel_size(image) / count,
                             count,
                             components,
                             image->extent[0],
                             image->extent[1],
                             image->extent[2],
                             pitches[0],
                             pitches[1],
                             pitches[2]};
    *handle = LLVMBuildAlloca(builder, LLVMArrayType2(I64, 1 + COUNT_OF(fields)), "");
    LLVMBuildStore(builder, pixels, *handle);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        LLVMBuildStore(builder, number(fields[i]), build_offset(*handle, number((1 + i) * sizeof *fields)));
    return THNEED_OK;
}

/* As OpenCL C's CLK_ constants. */
static size_t sampler_bits(const size_t sampler[3])
{
    return sampler[0] | (sampler[1] - CL_ADDRESS_NONE) << 1 | (sampler[2] == CL_FILTER_LINEAR ? 0x20 : 0x10);
}

static LLVMValueRef constant_bytes(LLVMModuleRef module, struct bytes bytes)
{
    LLVMValueRef text = LLVMConstString((const char *)bytes.data, (unsigned)bytes.size, true);
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(text), "");
    LLVMSetInitializer(global, text);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
}

static thneed_status build_scalar(const struct item *item, LLVMValueRef kernel, unsigned index, size_t size,
                                  LLVMValueRef *value)
{
    LLVMAttributeRef by_value = LLVMGetEnumAttributeAtIndex(kernel, index + 1, attribute_kind("byval"));
    LLVMTypeRef type =
        by_value ? LLVMGetTypeAttributeValue(by_value) : LLVMTypeOf(LLVMGetParam(kernel, index));
    if (size != size_of(item->module, type))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it has %zu bytes, expected %zu", size,
                    size_of(item->module, type));
    if (item->variant->is_baked[index])
        *value = constant_bytes(item->module, item->variant->command->launch.arguments.items[index].scalar);
    if (!by_value) {
        *value = build_load(type, *value, 0);
        return THNEED_OK;
    }
    LLVMValueRef copy = LLVMBuildAlloca(builder, type, "");
    LLVMSetAlignment(copy, LOCAL_ALIGNMENT);
    LLVMBuildMemCpy(builder, copy, 1, *value, 1, number(size));
    *value = copy;
    return THNEED_OK;
}

/* Without argument info, a capture cannot tell a NULL pointer from local memory of a pointer's size. */
static bool takes_local_memory(LLVMValueRef kernel, unsigned index)
{
    enum { LOCAL_SPACE = 3 };
    value_list spaces = function_metadata(kernel, "kernel_arg_addr_space");
    return index < spaces.count && LLVMConstIntGetZExtValue(spaces.items[index]) == LOCAL_SPACE;
}

static thneed_status build_argument(struct item *item, const thneed_model *model, LLVMValueRef kernel,
                                    unsigned index, LLVMValueRef *value)
{
    const struct argument *argument = &item->variant->command->launch.arguments.items[index];
    *value = LLVMGetParam(item->function, PARAMETER_ARGUMENTS + index);
    if (argument->kind == ARGUMENT_SCALAR || argument->kind == ARGUMENT_INPUT)
        return build_scalar(item, kernel, index,
                            argument->kind == ARGUMENT_SCALAR
                                ? argument->scalar.size
                                : model->inputs.items[argument->input].info.size,
                            value);
    if (LLVMTypeOf(LLVMGetParam(kernel, index)) != POINTER)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it is no scalar, as the kernel's is");
    if (argument->kind == ARGUMENT_LOCAL && takes_local_memory(kernel, index))
        *value = build_local_memory(item, argument->local_size);
    else if (argument->kind == ARGUMENT_NULL || argument->kind == ARGUMENT_LOCAL)
        *value = LLVMConstNull(POINTER);
    else if (argument->kind == ARGUMENT_SAMPLER)
        *value = LLVMConstIntToPtr(number(sampler_bits(argument->sampler)), POINTER);
    else if (model->views.items[argument->view].image.type)
        return build_image(&model->views.items[argument->view].image, *value, value);
    return THNEED_OK;
}

thneed_status build_kernel_call(struct item *item, const thneed_model *model, LLVMValueRef kernel)
{
    size_t count = item->variant->command->launch.arguments.count;
    if (LLVMCountParams(kernel) != count)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it has %zu arguments, expected %u", count,
                    LLVMCountParams(kernel));
    LLVMValueRef *values = NEW(&memory, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        TRY_WITHIN(build_argument(item, model, kernel, i, &values[i]), "argument %u", i);
    build_call(kernel, values, count);
    return THNEED_OK;
}

/* The constant as instructions, with the place instead of the variable. */
static LLVMValueRef rebuild(LLVMValueRef constant, LLVMValueRef variable, LLVMValueRef place)
{
    if (constant == variable || !LLVMIsAConstantExpr(constant))
        return constant == variable ? place : constant;
    unsigned count = (unsigned)LLVMGetNumOperands(constant);
    LLVMValueRef *operands = NEW(&memory, LLVMValueRef, count);
    bool has_changed = false;
    for (unsigned i = 0; i < count; i++) {
        operands[i] = rebuild(LLVMGetOperand(constant, i), variable, place);
        has_changed |= operands[i] != LLVMGetOperand(constant, i);
    }
    LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    if (!has_changed)
        return constant;
    if (opcode == LLVMGetElementPtr)
        return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), operands[0], operands + 1,
                             count - 1, "");
    return count == 1 ? LLVMBuildCast(builder, opcode, operands[0], LLVMTypeOf(constant), "")
                      : LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
}

/* Clang makes them globals without a first value. */
thneed_status place_local_variables(struct item *item)
{
    for (LLVMValueRef global = LLVMGetFirstGlobal(item->module); global; global = LLVMGetNextGlobal(global)) {
        if (LLVMIsGlobalConstant(global) || LLVMIsDeclaration(global))
            continue;
        if (!LLVMIsUndef(LLVMGetInitializer(global)))
            return FAIL(THNEED_ERROR_UNSUPPORTED, "its program has a global variable, %s", name_of(global));
        value_list instructions = list_instructions(item->function);
        LLVMPositionBuilderBefore(builder, instructions.items[0]);
        LLVMValueRef place = build_local_memory(item, size_of(item->module, LLVMGlobalGetValueType(global)));
        EACH (at, instructions)
            for (int i = 0; i < LLVMGetNumOperands(*at); i++)
                LLVMSetOperand(*at, (unsigned)i, rebuild(LLVMGetOperand(*at, (unsigned)i), global, place));
    }
    return THNEED_OK;
}
