#include "base/command.h"
#include "base/file.h"
#include "base/memory_file.h"
#include "base/process.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_CPU_SECONDS = 60, EXIT_NOT_STARTED = 127 };

struct invocation {
    word_list words;
    int streams[3];
    bool has_timeout;
};

static int become_command(const void *data)
{
    const struct invocation *invocation = data;
    for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
        dup2(invocation->streams[i], i);
    if (!invocation->has_timeout)
        setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_CPU_SECONDS, MAX_CPU_SECONDS});
    execvp(invocation->words.items[0], (char **)invocation->words.items);
    return EXIT_NOT_STARTED;
}

struct command_result command_try(struct arena *arena, word_list words, struct bytes input, double timeout)
{
    DETACH(arena, words);
    APPEND(arena, words);
    struct invocation invocation = {.words = words, .has_timeout = timeout > 0};
    for (size_t i = 0; i < COUNT_OF(invocation.streams); i++)
        invocation.streams[i] = memfd_create("command", MFD_CLOEXEC);
    struct command_result result = {
        .end = pwrite(invocation.streams[0], input.data, input.size, 0) == (ssize_t)input.size
                   ? process_run(become_command, &invocation,
                                 (struct process_options){timeout, .may_crash = true})
                   : (struct process_end){PROCESS_NOT_STARTED, errno}};
    if (result.end.kind == PROCESS_NOT_STARTED && result.end.code == ENOMEM)
        arena->exhausted();
    close(invocation.streams[0]);
    bool is_whole = file_take_contents(arena, invocation.streams[1], &result.output) == THNEED_OK;
    is_whole &= file_take_contents(arena, invocation.streams[2], &result.errors) == THNEED_OK;
    if (!is_whole || (result.end.kind == PROCESS_EXITED && result.end.code == EXIT_NOT_STARTED))
        result.end = (struct process_end){PROCESS_NOT_STARTED, EIO};
    return result;
}

thneed_status command_run(struct arena *arena, word_list words, struct bytes input, struct bytes *output)
{
    struct command_result result = command_try(arena, words, input, 0);
    *output = result.output;
    if (result.end.kind != PROCESS_EXITED)
        return FAIL(THNEED_ERROR_IO, "%s %s", words.items[0],
                    result.end.kind == PROCESS_SIGNALLED ? "did not finish" : "does not run");
    if (result.end.code == EXIT_SUCCESS)
        return THNEED_OK;
    const char *error = strstr((const char *)result.errors.data, "error: ");
    error = error ? error + strlen("error: ") : arena_format(arena, "%s fails", words.items[0]);
    return FAIL(THNEED_ERROR_UNSUPPORTED, "%.*s", (int)strcspn(error, "\n"), error);
}

const char *beside_program(struct arena *arena, const char *path)
{
    char self[PATH_MAX];
    return arena_format(arena, "%s/%s", realpath("/proc/self/exe", self) ? dirname(self) : ".", path);
}
