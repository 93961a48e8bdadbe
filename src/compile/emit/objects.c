#include "base/command.h"
#include "compile/emit/emit.h"

#include "kernel/options.h"

#include <llvm-c/Analysis.h>

const struct machine machines[] = {[SET_AVX2] = {"x86_64-unknown-linux-gnu", "x86-64-v3", {8, 16, true}},
                                   [SET_AVX512] = {"x86_64-unknown-linux-gnu", "x86-64-v4", {16, 32, true}},
                                   [SET_NEON] = {"aarch64-unknown-linux-gnu", "generic", {4, 32, false}}};

const char *routine_name(size_t variant)
{
    return arena_format(&memory, "routine%zu", variant);
}

static const char *object_path(const char *folder, const char *name)
{
    return arena_format(&memory, "%s/%s.o", folder, name);
}

/* Neither target aligns or pads OpenCL's types otherwise than the front end's did. */
static thneed_status retarget(LLVMModuleRef module, const struct machine *machine,
                              LLVMTargetMachineRef *generator)
{
    LLVMTargetRef target;
    char *message;
    if (LLVMGetTargetFromTriple(machine->triple, &target, &message))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "%s", message);
    *generator = LLVMCreateTargetMachine(target, machine->triple, machine->cpu, "", LLVMCodeGenLevelDefault,
                                         LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMSetTarget(module, machine->triple);
    LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(*generator));
    EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");
        LLVMAddTargetDependentFunctionAttr(function, "min-legal-vector-width", "512");
        LLVMAddTargetDependentFunctionAttr(function, "tune-cpu", "generic");
        add_attribute(function, LLVMAttributeFunctionIndex, "nounwind");
    }
    return THNEED_OK;
}

thneed_status write_object(LLVMModuleRef module, const struct machine *machine, const char *folder,
                           const char *name)
{
    LLVMTargetMachineRef generator;
    char *message;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the compiler has made invalid code: %s", message);
    TRY(retarget(module, machine, &generator));
    run_passes(module, "always-inline,default<O2>", generator);
    if (LLVMTargetMachineEmitToFile(generator, module, object_path(folder, name), LLVMObjectFile, &message))
        return FAIL(THNEED_ERROR_IO, "cannot write %s: %s", object_path(folder, name), message);
    return THNEED_OK;
}

static LLVMValueRef add_constant(LLVMModuleRef module, const char *name, LLVMValueRef value)
{
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, *name ? LLVMExternalLinkage : LLVMPrivateLinkage);
    return global;
}

static LLVMModuleRef make_table(const struct plan *plan)
{
    LLVMModuleRef module = LLVMModuleCreateWithName("");
    value_list routines = {0}, of_commands = {0}, places = {0};
    for (size_t i = 0; i < plan->variants.count; i++)
        *APPEND(&memory, routines) = LLVMAddGlobal(module, I64, routine_name(i));
    for (size_t i = 0; i < plan->model->commands.count; i++)
        *APPEND(&memory, of_commands) = plan->variant_of[i] < routines.count
                                            ? routines.items[plan->variant_of[i]]
                                            : LLVMConstNull(POINTER);
    for (size_t i = 0; i < plan->model->allocations.count; i++)
        *APPEND(&memory, places) = number(plan->places[i]);
    LLVMValueRef fields[] = {
        add_constant(module, "", LLVMConstArray2(POINTER, of_commands.items, of_commands.count)),
        add_constant(module, "", LLVMConstArray2(I64, places.items, places.count)), number(plan->pool_size)};
    add_constant(module, ROUTINE_TABLE, LLVMConstStruct(fields, COUNT_OF(fields), false));
    return module;
}

thneed_status link_routines(const struct plan *plan, const struct machine *machine, const char *folder,
                            const char *output)
{
    TRY(write_object(make_table(plan), machine, folder, "table"));
    word_list command = split_options(&memory, "ld.lld -shared -z noexecstack -o");
    command.items[0] = LLVM_FOLDER "/ld.lld";
    *APPEND(&memory, command) = output;
    for (size_t i = 0; i <= plan->variants.count; i++)
        *APPEND(&memory, command) = object_path(folder, i < plan->variants.count ? routine_name(i) : "table");
    return command_run(&memory, command, (struct bytes){0}, &(struct bytes){0});
}
