#include "base/command.h"
#include "base/file.h"
#include "base/process.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_CPU_SECONDS = 60, EXIT_NOT_STARTED = 127 };

struct invocation {
    word_list words;
    int streams[3];
};

static int become_command(const void *data)
{
    const struct invocation *invocation = data;
    for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
        dup2(invocation->streams[i], i);
    setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_CPU_SECONDS, MAX_CPU_SECONDS});
    execvp(invocation->words.items[0], (char **)invocation->words.items);
    return EXIT_NOT_STARTED;
}

thneed_status command_run(struct arena *arena, word_list words, struct bytes input, struct bytes *output)
{
    DETACH(arena, words);
    APPEND(arena, words);
    struct invocation invocation = {.words = words};
    for (size_t i = 0; i < COUNT_OF(invocation.streams); i++)
        invocation.streams[i] = memfd_create("command", MFD_CLOEXEC);
    struct process_end end =
        pwrite(invocation.streams[0], input.data, input.size, 0) == (ssize_t)input.size
            ? process_run(become_command, &invocation, (struct process_options){.may_crash = true})
            : (struct process_end){PROCESS_NOT_STARTED, errno};
    if (end.kind == PROCESS_NOT_STARTED && end.code == ENOMEM)
        arena->exhausted();
    struct bytes errors;
    close(invocation.streams[0]);
    bool is_whole = file_take_contents(arena, invocation.streams[1], output) == THNEED_OK;
    is_whole &= file_take_contents(arena, invocation.streams[2], &errors) == THNEED_OK;
    if (!is_whole || end.kind != PROCESS_EXITED || end.code == EXIT_NOT_STARTED)
        return FAIL(THNEED_ERROR_IO, "%s %s", words.items[0],
                    end.kind == PROCESS_SIGNALLED ? "did not finish" : "does not run");
    if (end.code == EXIT_SUCCESS)
        return THNEED_OK;
    const char *error = strstr((const char *)errors.data, "error: ");
    error = error ? error + strlen("error: ") : arena_format(arena, "%s fails", words.items[0]);
    return FAIL(THNEED_ERROR_UNSUPPORTED, "%.*s", (int)strcspn(error, "\n"), error);
}

const char *beside_program(struct arena *arena, const char *path)
{
    char self[PATH_MAX];
    return arena_format(arena, "%s/%s", realpath("/proc/self/exe", self) ? dirname(self) : ".", path);
}
