#include "base/command.h"
#include "compile/front/front.h"
#include "kernel/options.h"

#include <llvm-c/BitReader.h>
#include <stdlib.h>

#define OWN_CLANG LLVM_FOLDER "/clang"

/* For the analyses, any clang does whose bitcode LLVM reads. */
static const char *chosen_clang(void)
{
    const char *chosen = getenv("THNEED_CLANG");
    return chosen && *chosen ? chosen : OWN_CLANG;
}

static thneed_status run_clang(const char *clang, const char *flags, word_list options, struct bytes source,
                               struct bytes *output)
{
    word_list command = split_options(
        &memory,
        arena_format(&memory, "clang -x cl -cl-std=CL1.2 -w -nostdlibinc -fno-crash-diagnostics -o - %s -",
                     flags));
    command.items[0] = clang;
    EACH (option, options)
        if (changes_meaning(*option))
            *APPEND(&memory, command) = *option;
    return command_run(&memory, command, source, output);
}

static thneed_status read_module(const char *clang, const char *flags, word_list options, struct bytes source,
                                 LLVMModuleRef *module)
{
    struct bytes bitcode;
    TRY(run_clang(clang,
                  arena_format(&memory,
                               "-O2 -c -emit-llvm -fdiscard-value-names -fno-vectorize -fno-slp-vectorize "
                               "-Wno-error=incompatible-pointer-types -Wno-error=int-conversion %s",
                               flags),
                  options, source, &bitcode));
    if (LLVMParseBitcode2(
            LLVMCreateMemoryBufferWithMemoryRange((const char *)bitcode.data, bitcode.size, "", false),
            module))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "LLVM cannot read what clang wrote");
    return THNEED_OK;
}

thneed_status list_portable_macros(struct bytes *macros)
{
    return run_clang(chosen_clang(), "-target spir64 -E -dM", (word_list){0}, (struct bytes){0}, macros);
}

/* Loops stay as they are written: what matters here is to inline, and to get variables out of memory. */
thneed_status read_portable_source(struct bytes source, word_list options, LLVMModuleRef *module)
{
    return read_module(chosen_clang(), "-target spir64 -fno-unroll-loops -mllvm -inline-threshold=100000",
                       options, source, module);
}

thneed_status read_source(struct bytes source, const char *options, enum fusing fusing, bool optimizes,
                          LLVMModuleRef *module)
{
    static const char flags[] = FRONT_TARGET
        " -fPIC -fno-strict-aliasing -fexcess-precision=16 -D__OPENCL_VERSION__=120 -D__IMAGE_SUPPORT__=1 "
        "-Xclang -cl-ext=-all,+cl_khr_fp64,+cl_khr_fp16,+cl_khr_byte_addressable_store,"
        "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,"
        "+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"
        "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+cl_khr_3d_image_writes,"
        "+__opencl_c_3d_image_writes,+__opencl_c_fp64,+__opencl_c_int64,+__opencl_c_images,"
        "+__opencl_c_read_write_images";
    word_list given = read_options(&memory, options), kept = {0};
    EACH (word, given)
        if (fusing == FUSE_AS_WRITTEN || !relaxes_arithmetic(*word))
            *APPEND(&memory, kept) = *word;
    TRY_WITHIN(
        read_module(OWN_CLANG,
                    optimizes ? flags : arena_format(&memory, "%s -Xclang -disable-llvm-passes", flags), kept,
                    source, module),
        "clang fails");
    return THNEED_OK;
}
