#include "compile/llvm.h"

#include "base/messages.h"
#include "base/table.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

struct arena memory = {.exhausted = exit_out_of_memory};
LLVMBuilderRef builder;

value_list list_instructions(LLVMValueRef function)
{
    value_list all = {0};
    EACH_BLOCK (block, function)
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            *APPEND(&memory, all) = at;
    return all;
}

const char *name_of(LLVMValueRef value)
{
    return LLVMGetValueName2(value, &(size_t){0});
}

const char *callee_name(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? name_of(LLVMGetCalledValue(instruction)) : "";
}

size_t size_of(LLVMModuleRef module, LLVMTypeRef type)
{
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type);
}

LLVMValueRef build_offset(LLVMValueRef pointer, LLVMValueRef bytes)
{
    return LLVMBuildGEP2(builder, LLVMInt8Type(), pointer, &bytes, 1, "");
}

LLVMValueRef build_load(LLVMTypeRef type, LLVMValueRef pointer, size_t offset)
{
    LLVMValueRef load = LLVMBuildLoad2(builder, type, build_offset(pointer, number(offset)), "");
    LLVMSetAlignment(load, 1);
    return load;
}

LLVMValueRef build_call(LLVMValueRef function, LLVMValueRef *arguments, size_t count)
{
    LLVMValueRef call =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, (unsigned)count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

LLVMValueRef build_intrinsic(const char *name, LLVMTypeRef *overloads, size_t overload_count,
                             LLVMValueRef *arguments, size_t count)
{
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    return build_call(LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, strlen(name)),
                                                  overloads, overload_count),
                      arguments, count);
}

LLVMBasicBlockRef new_block(void)
{
    return LLVMAppendBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)), "");
}

void replace_instruction(LLVMValueRef instruction, LLVMValueRef replacement)
{
    LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

void limit_freedom(LLVMValueRef operation, LLVMFastMathFlags flags)
{
    if (flags == LLVMGetFastMathFlags(operation))
        return;
    LLVMPositionBuilderBefore(builder, operation);
    LLVMValueRef limited = LLVMBuildBinOp(builder, LLVMGetInstructionOpcode(operation),
                                          LLVMGetOperand(operation, 0), LLVMGetOperand(operation, 1), "");
    if (LLVMIsAInstruction(limited))
        LLVMSetFastMathFlags(limited, flags);
    replace_instruction(operation, limited);
}

unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    LLVMAddAttributeAtIndex(function, index,
                            LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind(name), 0));
}

void make_inline(LLVMValueRef function)
{
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind("optnone"));
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind("noinline"));
    add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline");
    LLVMSetLinkage(function, LLVMInternalLinkage);
}

void run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, machine != NULL);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, machine != NULL);
    LLVMPassBuilderOptionsSetSLPVectorization(options, machine != NULL);
    LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);
    if (error) {
        report("LLVM cannot run %s: %s", passes, LLVMGetErrorMessage(error));
        abort();
    }
    LLVMDisposePassBuilderOptions(options);
}

struct address_step address_step(LLVMModuleRef module, LLVMValueRef address, unsigned operand)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    struct address_step step = {0, size_of(module, type)};
    for (unsigned i = 2; i <= operand; i++) {
        bool is_field = LLVMGetTypeKind(type) == LLVMStructTypeKind;
        unsigned field = is_field ? (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(address, i)) : 0;
        step.offset = is_field ? LLVMOffsetOfElement(LLVMGetModuleDataLayout(module), type, field) : 0;
        type = is_field ? LLVMStructGetTypeAtIndex(type, field) : LLVMGetElementType(type);
        step.scale = is_field ? 0 : size_of(module, type);
    }
    return step;
}

value_list function_metadata(LLVMValueRef function, const char *kind)
{
    value_list operands = {0};
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
    for (unsigned i = 0; i < count; i++) {
        if (LLVMValueMetadataEntriesGetKind(entries, i) != LLVMGetMDKindID(kind, (unsigned)strlen(kind)))
            continue;
        LLVMValueRef node =
            LLVMMetadataAsValue(LLVMGetGlobalContext(), LLVMValueMetadataEntriesGetMetadata(entries, i));
        operands.count = LLVMGetMDNodeNumOperands(node);
        operands.items = NEW(&memory, LLVMValueRef, operands.count + 1);
        LLVMGetMDNodeOperands(node, operands.items);
    }
    LLVMDisposeValueMetadataEntries(entries);
    return operands;
}

static void visit_block(LLVMBasicBlockRef block, struct table *seen, block_list *finished)
{
    if (table_get(seen, (uintptr_t)block) != NONE)
        return;
    table_set(seen, &memory, (uintptr_t)block, 0);
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = LLVMGetNumSuccessors(end); i-- > 0;)
        visit_block(LLVMGetSuccessor(end, i), seen, finished);
    *APPEND(&memory, *finished) = block;
}

block_list order_blocks(LLVMValueRef function)
{
    block_list finished = {0}, ordered = {0};
    visit_block(LLVMGetEntryBasicBlock(function), &(struct table){0}, &finished);
    for (size_t i = finished.count; i-- > 0;)
        *APPEND(&memory, ordered) = finished.items[i];
    return ordered;
}
