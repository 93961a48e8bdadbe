#include "base/command.h"
#include "compile/emit/emit.h"

#include "kernel/options.h"

#include <llvm-c/Analysis.h>

const struct machine machines[] = {[SET_AVX2] = {"x86_64-unknown-linux-gnu", "x86-64-v3", {8, 16, true}},
                                   [SET_AVX512] = {"x86_64-unknown-linux-gnu", "x86-64-v4", {16, 32, true}},
                                   [SET_NEON] = {"aarch64-unknown-linux-gnu", "generic", {4, 32, false}}};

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

thneed_status write_object(LLVMModuleRef module, const char *passes, const struct machine *machine,
                           const char *folder, const char *name)
{
    LLVMTargetMachineRef generator;
    char *message;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the compiler has made invalid code: %s", message);
    TRY(retarget(module, machine, &generator));
    run_passes(module, passes, generator);
    if (LLVMTargetMachineEmitToFile(generator, module, object_path(folder, name), LLVMObjectFile, &message))
        return FAIL(THNEED_ERROR_IO, "cannot write %s: %s", object_path(folder, name), message);
    return THNEED_OK;
}

thneed_status link_objects(const char *folder, word_list names, const char *output)
{
    word_list command = split_options(&memory, "ld.lld -shared -z noexecstack -o");
    command.items[0] = LLVM_FOLDER "/ld.lld";
    *APPEND(&memory, command) = output;
    EACH (name, names)
        *APPEND(&memory, command) = object_path(folder, *name);
    return command_run(&memory, command, (struct bytes){0}, &(struct bytes){0});
}
