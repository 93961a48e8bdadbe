#include "base/file.h"
#include "base/process.h"
#include "compile/front/front.h"
#include "kernel/options.h"

#include <llvm-c/BitReader.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EXIT_NOT_STARTED = 127, TIMEOUT = 120 };

struct invocation {
    word_list command;
    int streams[3];
};

static int become_tool(const void *data)
{
    const struct invocation *invocation = data;
    for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
        dup2(invocation->streams[i], i);
    execv(invocation->command.items[0], (char **)invocation->command.items);
    return EXIT_NOT_STARTED;
}

thneed_status run_llvm_tool(word_list command, struct bytes input, struct bytes *output)
{
    command.items[0] = arena_format(&memory, LLVM_FOLDER "/%s", command.items[0]);
    APPEND(&memory, command);
    struct invocation invocation = {.command = command};
    for (size_t i = 0; i < COUNT_OF(invocation.streams); i++)
        invocation.streams[i] = memfd_create("tool", MFD_CLOEXEC);
    if (pwrite(invocation.streams[0], input.data, input.size, 0) != (ssize_t)input.size)
        return FAIL_MEMORY();
    struct process_end end =
        process_run(become_tool, &invocation, (struct process_options){TIMEOUT, .may_crash = true});
    struct bytes errors;
    close(invocation.streams[0]);
    TRY(file_take_contents(&memory, invocation.streams[1], output));
    TRY(file_take_contents(&memory, invocation.streams[2], &errors));
    if (end.kind == PROCESS_EXITED && end.code == 0)
        return THNEED_OK;
    const char *error = strstr((const char *)errors.data, "error: ");
    error = error                          ? error + strlen("error: ")
            : end.code == EXIT_NOT_STARTED ? "it is not installed"
                                           : "it did not finish";
    return FAIL(THNEED_ERROR_UNSUPPORTED, "%s fails: %.*s", command.items[0], (int)strcspn(error, "\n"),
                error);
}

thneed_status read_source(struct bytes source, const char *options, enum fusing fusing, bool optimizes,
                          LLVMModuleRef *module)
{
    word_list command = split_options(
        &memory, "clang " FRONT_TARGET
                 " -x cl -cl-std=CL1.2 -O2 -c -emit-llvm -o - - -w -nostdlibinc -fPIC -fno-strict-aliasing "
                 "-fno-vectorize -fno-slp-vectorize -fno-crash-diagnostics -fdiscard-value-names "
                 "-fexcess-precision=16 -Wno-error=incompatible-pointer-types "
                 "-D__OPENCL_VERSION__=120 -D__IMAGE_SUPPORT__=1 -Xclang "
                 "-cl-ext=-all,+cl_khr_fp64,+cl_khr_fp16,+cl_khr_byte_addressable_store,"
                 "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,+cl_khr_local_"
                 "int32_base_atomics,"
                 "+cl_khr_local_int32_extended_atomics,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_"
                 "atomics,+cl_khr_3d_image_writes,"
                 "+__opencl_c_3d_image_writes,+__opencl_c_fp64,+__opencl_c_int64,+__opencl_c_images,+__"
                 "opencl_c_read_write_images");
    if (!optimizes) {
        *APPEND(&memory, command) = "-Xclang";
        *APPEND(&memory, command) = "-disable-llvm-passes";
    }
    word_list given = read_options(&memory, options);
    EACH (word, given)
        if (changes_meaning(*word) && (fusing == FUSE_AS_WRITTEN || !relaxes_arithmetic(*word)))
            *APPEND(&memory, command) = *word;
    struct bytes bitcode;
    TRY(run_llvm_tool(command, source, &bitcode));
    if (LLVMParseBitcode2(
            LLVMCreateMemoryBufferWithMemoryRange((const char *)bitcode.data, bitcode.size, "", false),
            module))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "LLVM cannot read what clang wrote");
    return THNEED_OK;
}
