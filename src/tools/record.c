#include "tools/record.h"

#include "base/command.h"
#include "base/memory_file.h"
#include "base/messages.h"
#include "base/process.h"
#include "serialize/journal/output_stamp.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

static volatile pid_t app;

static void pass_signal_on(int signal_number)
{
    kill(app, signal_number);
}

static const char *find_shim(struct arena *arena)
{
    static const char *const places[] = {"libcapture.so", "../lib/libcapture.so"};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *path = beside_program(arena, places[i]);
        if (access(path, R_OK) == 0)
            return path;
    }
    report("cannot find libcapture.so, expected it in %s or in ../lib", beside_program(arena, ""));
    return NULL;
}

static void append_to_variable(struct arena *arena, const char *name, const char *value)
{
    const char *old = getenv(name);
    setenv(name, old && *old ? arena_format(arena, "%s:%s", old, value) : value, 1);
}

static void preload(struct arena *arena, const char *shim)
{
    /* LD_PRELOAD splits its value at spaces, but the library path does not. */
    if (strchr(shim, ' ')) {
        append_to_variable(arena, "LD_LIBRARY_PATH", dirname(arena_format(arena, "%s", shim)));
        shim = "libcapture.so";
    }
    append_to_variable(arena, "LD_PRELOAD", shim);
}

struct launcher {
    char **command;
    sighandler_t on_child;
};

static int become_app(const void *data)
{
    const struct launcher *launcher = data;
    signal(SIGCHLD, launcher->on_child);
    execvp(launcher->command[0], launcher->command);
    report("cannot run %s: %s", launcher->command[0], strerror(errno));
    return EXIT_NOT_FOUND;
}

static int run_app(char **command)
{
    /* While SIGCHLD is ignored, the app's exit status is lost. */
    struct launcher launcher = {command, signal(SIGCHLD, SIG_DFL)};
    struct process process =
        process_start(become_app, &launcher, (struct process_options){.may_outlive = true});
    if (process.id < 0) {
        report("cannot run %s: %s", command[0], strerror(process.error));
        return EXIT_NOT_FOUND;
    }
    app = process.id;
    /* The terminal sends these to the app as well. */
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGTERM, pass_signal_on);
    signal(SIGHUP, pass_signal_on);
    struct process_end end = process_wait(process);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    return end.kind == PROCESS_SIGNALLED ? EXIT_SIGNALLED + end.code : end.code;
}

int record_app(struct arena *arena, const char *output, char **command)
{
    const char *shim = find_shim(arena);
    if (!shim)
        return EXIT_FAILURE;
    /* Every distiller of this capture holds a shared lock on it. */
    int lock = memfd_create("thneed record", MFD_CLOEXEC);
    setenv("THNEED_RECORD_LOCK", arena_format(arena, "/proc/%d/fd/%d", getpid(), lock), 1);
    setenv("THNEED_OUTPUT", output, 1);
    preload(arena, shim);
    struct output_stamp before = output_stamp(output);
    int status = run_app(command);
    flock(lock, LOCK_EX);
    return status == 0 && strcmp(before.text, output_stamp(output).text) == 0 ? EXIT_FAILURE : status;
}
