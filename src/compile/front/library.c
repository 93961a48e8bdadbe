#include "base/embed.h"
#include "base/file.h"
#include "compile/front/front.h"
#include "kernel/options.h"

#include <glob.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <string.h>

EMBED_TEXT(image_builtins, "kernels/builtins/images.cl");
EMBED_TEXT(portable_builtins, "kernels/builtins/portable.cl");
EMBED_TEXT(quick_builtins, "kernels/builtins/quick.cl");
EMBED_TEXT(half_builtins, "kernels/builtins/halves.cl");

/* The linker then takes only what is called. */
static void make_optional(LLVMModuleRef module)
{
    EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
        if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) == LLVMExternalLinkage)
            LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
}

thneed_status library_open(bool may_round_otherwise, struct library *library)
{
    glob_t found;
    struct mapped_file file;
    if (glob(POCL_LIBRARY, 0, NULL, &found) != 0)
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "there is no " POCL_LIBRARY ", which has the builtins: install libpocl2-common");
    TRY_WITHIN(file_map(found.gl_pathv[0], &file), "reading %s", found.gl_pathv[0]);
    globfree(&found);
    if (LLVMGetBitcodeModule2(
            LLVMCreateMemoryBufferWithMemoryRange((const char *)file.bytes.data, file.bytes.size, "", false),
            &library->pocl))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "LLVM cannot read " POCL_LIBRARY);
    make_optional(library->pocl);
    return read_source(bytes_of_text(arena_format(&memory, "%s%s%s", portable_builtins, image_builtins,
                                                  may_round_otherwise ? quick_builtins : "")),
                       "-cl-std=CL3.0", FUSE_AS_WRITTEN, true, &library->own);
}

static thneed_status link_into(LLVMModuleRef module, LLVMModuleRef other)
{
    LLVMSetTarget(other, LLVMGetTarget(module));
    LLVMSetDataLayout(other, LLVMGetDataLayoutStr(module));
    return LLVMLinkModules2(module, other) ? FAIL(THNEED_ERROR_UNSUPPORTED, "its parts cannot be linked")
                                           : THNEED_OK;
}

/* Where the options let it reorder sums, LLVM does that here as it does in a driver, which knows no
 * arguments. */
static void settle_rounding(LLVMModuleRef module, enum fusing fusing, bool is_relaxed)
{
    if (is_relaxed && fusing == FUSE_AS_WRITTEN)
        run_passes(module, "always-inline,function(sroa,early-cse,simplifycfg,reassociate)", NULL);
    EACH_FUNCTION (function, module)
        EACH_INSTRUCTION (at, function) {
            LLVMPositionBuilderBefore(builder, *at);
            if (fusing == FUSE_NEVER && starts_with(callee_name(*at), "llvm.fmuladd"))
                replace_instruction(*at, LLVMBuildFAdd(builder,
                                                       LLVMBuildFMul(builder, LLVMGetOperand(*at, 0),
                                                                     LLVMGetOperand(*at, 1), ""),
                                                       LLVMGetOperand(*at, 2), ""));
            else if (LLVMIsABinaryOperator(*at) && LLVMCanValueUseFastMathFlags(*at))
                limit_freedom(*at, (fusing == FUSE_ALWAYS ? LLVMFastMathAllowContract : 0) |
                                       (LLVMGetFastMathFlags(*at) & ~LLVMFastMathAllowReassoc));
        }
}

/* PoCL's builtins have _cl_ before their names. */
static void take_pocls_names(LLVMModuleRef module, LLVMModuleRef pocl)
{
    EACH_FUNCTION (function, module) {
        char *rest;
        if (!LLVMIsDeclaration(function) || !starts_with(name_of(function), "_Z"))
            continue;
        size_t length = strtoul(name_of(function) + 2, &rest, 10);
        const char *name = arena_format(&memory, "_Z%zu_cl_%s", length + 4, rest);
        if (LLVMGetNamedFunction(module, name))
            LLVMReplaceAllUsesWith(function, LLVMGetNamedFunction(module, name));
        else if (LLVMGetNamedFunction(pocl, name))
            LLVMSetValueName2(function, name, strlen(name));
    }
}

static void replace_x86_intrinsics(LLVMModuleRef module)
{
    EACH_FUNCTION (function, module) {
        LLVMValueRef portable = starts_with(name_of(function), "llvm.x86.")
                                    ? LLVMGetNamedFunction(module, name_of(function) + strlen("llvm."))
                                    : NULL;
        if (portable)
            LLVMReplaceAllUsesWith(function, portable);
    }
}

static bool lacks_half_builtins(LLVMModuleRef module, struct library library)
{
    take_pocls_names(module, library.pocl);
    bool lacks = false;
    EACH_FUNCTION (function, module)
        lacks |= LLVMIsDeclaration(function) && !LLVMGetNamedFunction(library.pocl, name_of(function)) &&
                 (strstr(name_of(function), "Dh") || strstr(name_of(function), "convert_half"));
    return lacks;
}

static thneed_status read_units(const struct program *program, enum fusing fusing, LLVMModuleRef *module)
{
    if (!program->units.count)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "its program is a binary, without source");
    ENUMERATE (index, unit, program->units) {
        LLVMModuleRef part;
        if (unit->kind != UNIT_SOURCE)
            return FAIL(THNEED_ERROR_UNSUPPORTED, "its program is not all in OpenCL C");
        TRY(read_source(unit->code, program->linked ? unit->options : program->options, fusing, false,
                        index ? &part : module));
        if (index)
            TRY(link_into(*module, part));
    }
    return THNEED_OK;
}

thneed_status read_program(struct library library, const struct program *program, enum fusing fusing,
                           LLVMModuleRef *module)
{
    LLVMModuleRef halves;
    TRY(read_units(program, fusing, module));
    settle_rounding(*module, fusing, relaxes_arithmetic(program_source_options(program)));
    TRY(link_into(*module, library.own));
    if (lacks_half_builtins(*module, library)) {
        TRY(read_source(bytes_of_text(half_builtins), "", FUSE_AS_WRITTEN, false, &halves));
        make_optional(halves);
        TRY(link_into(*module, halves));
        take_pocls_names(*module, library.pocl);
    }
    TRY(link_into(*module, library.pocl));
    replace_x86_intrinsics(*module);
    return THNEED_OK;
}
