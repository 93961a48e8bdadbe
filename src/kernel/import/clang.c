#include "base/process.h"
#include "kernel/import/import.h"
#include "kernel/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_CPU_SECONDS = 30, EXIT_NOT_STARTED = 127 };

const char *clang_command(void)
{
    const char *command = getenv("THNEED_CLANG");
    return command && *command ? command : "clang-15";
}

struct invocation {
    word_list command;
    const int *streams;
};

static int become_clang(const void *data)
{
    const struct invocation *invocation = data;
    for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
        dup2(invocation->streams[i], i);
    setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_CPU_SECONDS, MAX_CPU_SECONDS});
    execvp(invocation->command.items[0], (char **)invocation->command.items);
    return EXIT_NOT_STARTED;
}

/* Gives the exit status, or -1. */
static int run(struct arena *arena, word_list command, const char *input, const char **output,
               const char **errors)
{
    int streams[3];
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] = memfd_create("clang", MFD_CLOEXEC);
    APPEND(arena, command);
    struct process_end end = pwrite(streams[0], input, strlen(input), 0) == (ssize_t)strlen(input)
                                 ? process_run(become_clang, &(struct invocation){command, streams},
                                               (struct process_options){.may_crash = true})
                                 : (struct process_end){PROCESS_NOT_STARTED, errno};
    if (end.kind == PROCESS_NOT_STARTED && end.code == ENOMEM)
        arena->exhausted();
    bool is_whole = true;
    for (size_t i = 1; i < COUNT_OF(streams); i++) {
        struct bytes text;
        is_whole &= file_take_contents(arena, streams[i], &text) == THNEED_OK;
        *(i == 1 ? output : errors) = (const char *)text.data;
    }
    close(streams[0]);
    return is_whole && end.kind == PROCESS_EXITED ? end.code : -1;
}

static word_list command_with(struct arena *arena, const char *options)
{
    word_list command = split_options(
        arena, arena_format(arena, "clang -target spir64 -x cl -cl-std=CL1.2 -w -nostdlibinc %s -", options));
    command.items[0] = clang_command();
    return command;
}

bool clang_runs(struct arena *arena, struct clang_cache *cache)
{
    const char *macros, *errors;
    if (!cache->was_probed && run(arena, command_with(arena, "-E -dM"), "", &macros, &errors) == 0)
        cache->macros = macros;
    cache->was_probed = true;
    return cache->macros != NULL;
}

static thneed_status compile(struct arena *arena, const char *macros, const struct program *program,
                             const char **module)
{
    if (program->units.count != 1 || program->units.items[0].kind != UNIT_SOURCE)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "its program %s",
                    program->units.count > 1 ? "is linked from several units" : "has no source");
    /* Loops stay as they are written: what matters here is to inline, and to get variables out of memory. */
    word_list command =
        command_with(arena, "-O2 -S -emit-llvm -o - -fdiscard-value-names -fno-crash-diagnostics "
                            "-fno-unroll-loops -fno-vectorize -fno-slp-vectorize "
                            "-Xclang -opaque-pointers -mllvm -inline-threshold=100000");
    word_list options = read_options(arena, program_source_options(program));
    EACH (word, options)
        if (changes_meaning(*word))
            *APPEND(arena, command) = *word;
    struct bytes code = program->units.items[0].code;
    const char *source = arena_copy(arena, code.data, code.size), *errors;
    int status =
        run(arena, command, guard_source(&(struct guard){arena, macros, options}, source), module, &errors);
    if (status == 0)
        return THNEED_OK;
    /* If it compiles as it was written, then the guard has stopped it. */
    if (status > 0 && run(arena, command, source, module, &errors) == 0)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "its source depends on the driver's macros");
    const char *error = strstr(errors, "error: ");
    error = error ? error + strlen("error: ") : "it did not finish";
    return FAIL(THNEED_ERROR_UNSUPPORTED, "%s cannot read its source: %.*s", clang_command(),
                (int)strcspn(error, "\n"), error);
}

thneed_status clang_compile(struct arena *arena, struct clang_cache *cache, const struct program *program,
                            const char **module)
{
    if (!clang_runs(arena, cache))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "%s does not run", clang_command());
    uint64_t key = program_identity(program);
    if (table_get(&cache->by_program, key) == NONE) {
        struct compilation new = {0};
        if (compile(arena, cache->macros, program, &new.module) != THNEED_OK)
            new = (struct compilation){.problem = arena_format(arena, "%s", thneed_last_error())};
        table_set(&cache->by_program, arena, key, cache->compilations.count);
        *APPEND(arena, cache->compilations) = new;
    }
    struct compilation known = cache->compilations.items[table_get(&cache->by_program, key)];
    *module = known.module;
    return known.problem ? FAIL(THNEED_ERROR_UNSUPPORTED, "%s", known.problem) : THNEED_OK;
}
