#include "base/cancellation.h"
#include "base/descriptor.h"
#include "capture/state/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static int connection = -1;
static ino_t connection_inode;
static char followed_journal[PATH_MAX + 64];
static bool is_told_to_end;
static struct frame_window asked_window;

/* An app may close every descriptor and reuse the number. */
static bool is_connected(void)
{
    struct stat facts;
    return connection >= 0 && stat_descriptor(connection, &facts) && S_ISSOCK(facts.st_mode) &&
           facts.st_ino == connection_inode;
}

static char *find_toolbox(struct arena *arena)
{
    static const char *const places[] = {"thneed", "../bin/thneed"};
    const char *shim = settings()->shim_path, *slash = strrchr(shim, '/');
    for (size_t i = 0; slash && i < COUNT_OF(places); i++) {
        char *path = arena_format(arena, "%.*s/%s", (int)(slash - shim), shim, places[i]);
        struct stat facts;
        if (path && stat(path, &facts) == 0 && S_ISREG(facts.st_mode))
            return path;
    }
    return NULL;
}

static char **clean_environment(struct arena *arena)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **cleaned = NEW(arena, char *, count + 3);
    if (!cleaned)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (strstr(environ[i], "LD_PRELOAD=") != environ[i] &&
            strstr(environ[i], "OPENCL_LAYERS=") != environ[i])
            cleaned[kept++] = environ[i];
    /* A drop-in libOpenCL.so on the library path is loaded by the distiller too. */
    cleaned[kept++] = "THNEED_PASSIVE=1";
    if (settings()->driver_path || !driver_library)
        return cleaned;
    cleaned[kept] = arena_format(arena, "THNEED_DRIVER=%s", driver_library);
    return cleaned[kept] ? cleaned : NULL;
}

/* Without a standard error, a file that the distiller opens would become it and get the messages. */
static int arrange_streams(posix_spawn_file_actions_t *actions, int input)
{
    int error = posix_spawn_file_actions_adddup2(actions, input, STDIN_FILENO);
    if (!error)
        error = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!error && fcntl(STDERR_FILENO, F_GETFD) != 0)
        error = posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
    return error;
}

static int spawn(char *const *words, char *const *environment, int input)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t child;
    int error = arrange_streams(&actions, input);
    if (!error)
        error = posix_spawn(&child, words[0], &actions, &attributes, words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    /* It forks and exits at once, so that the app's own wait() never meets it. */
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return error;
}

static int start(char *toolbox, const char *journal_path, struct arena *arena)
{
    char *follow = arena_format(arena, "--follow=%d:%s", getpid(), settings()->stamp.text);
    char *words[] = {toolbox, "distill", follow, "-o", (char *)settings()->output, (char *)journal_path,
                     NULL};
    char **environment = clean_environment(arena);
    if (!follow || !environment)
        return ENOMEM;
    int ends[2];
    struct stat facts = {0};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    ends[0] = above_standard_streams(ends[0]);
    int error = ends[0] < 0 || fstat(ends[0], &facts) != 0 ? errno : 0;
    if (!error) {
        connection_inode = facts.st_ino;
        error = spawn(words, environment, ends[1]);
    }
    close(ends[1]);
    if (error)
        close(ends[0]);
    else
        connection = ends[0];
    snprintf(followed_journal, sizeof followed_journal, "%s", journal_path);
    return error;
}

bool distiller_start(const char *journal_path)
{
    struct arena arena = {0};
    char *toolbox = find_toolbox(&arena);
    int error = toolbox ? start(toolbox, journal_path, &arena) : ENOENT;
    if (error)
        fprintf(stderr,
                "thneed: no model written: cannot start thneed, expected beside %s or in ../bin: %s. Try "
                "make install, which keeps the two together\n",
                settings()->shim_path, strerror(error));
    arena_free(&arena);
    return !error;
}

static bool tell(char message)
{
    UNCANCELLABLE;
    return is_connected() && send(connection, &message, 1, MSG_NOSIGNAL) == 1;
}

/* An abstract socket name is a lock that leaves no file behind, however the app ends. */
void distiller_claim_output(void)
{
    UNCANCELLABLE;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "thneed %016llx",
             (unsigned long long)hash_bytes(getuid(), bytes_of_text(settings()->output)));
    if (is_connected() && bind(connection, (const struct sockaddr *)&address, sizeof address) != 0 &&
        errno == EADDRINUSE)
        tell(MESSAGE_NAME_TAKEN);
}

/* A distiller that comes to its end removes the journal or renames it. */
static void clean_up_after_distiller(void)
{
    distiller_disconnect();
    if (unlink(followed_journal) != 0)
        return;
    if (!output_has_changed())
        dprintf(STDERR_FILENO,
                "thneed: no model written: the distiller ended early. Try again with more free "
                "memory, or fewer THNEED_FRAMES\n");
    else
        dprintf(STDERR_FILENO, "thneed: warning: the distiller ended early; %s may be another process's\n",
                settings()->output);
}

static bool is_hang_up(ssize_t got)
{
    return got == 0 || (got < 0 && errno == ECONNRESET);
}

bool distiller_wants_no_more(void)
{
    UNCANCELLABLE;
    struct frame_window message;
    if (!is_connected())
        return true;
    ssize_t got = recv(connection, &message, sizeof message, MSG_DONTWAIT);
    if (got == sizeof message)
        asked_window = message;
    if (!is_hang_up(got))
        return got == sizeof message && message.length == 0;
    clean_up_after_distiller();
    return true;
}

bool distiller_take_window(struct frame_window *window)
{
    if (!asked_window.length)
        return false;
    *window = asked_window;
    asked_window.length = 0;
    return true;
}

void distiller_tell_watching(void)
{
    tell(MESSAGE_WATCHING);
}

void distiller_tell_difference(void)
{
    UNCANCELLABLE;
    if (!tell(MESSAGE_DIFFERENCE) && output_has_changed())
        dprintf(STDERR_FILENO,
                "thneed: warning: the app no longer does what %s does, and the distiller is gone\n",
                settings()->output);
}

void distiller_notify_end(enum ending ending)
{
    if (!is_connected())
        return;
    if (ending == ENDING_FAILURE)
        tell(MESSAGE_CUT_SHORT);
    if (ending == ENDING_FAILURE || ending == ENDING_LIMIT || ending == ENDING_REFUSAL)
        tell(MESSAGE_DIFFERENCE);
    is_told_to_end = shutdown(connection, SHUT_WR) == 0;
}

void distiller_wait(void)
{
    if (!is_told_to_end)
        distiller_notify_end(ENDING_EXIT);
    char message;
    while (is_told_to_end && is_connected()) {
        ssize_t got = recv(connection, &message, 1, 0);
        if (is_hang_up(got))
            clean_up_after_distiller();
        else if (got < 0 && errno != EINTR)
            break;
    }
    distiller_disconnect();
}

void distiller_disconnect(void)
{
    if (is_connected())
        close(connection);
    connection = -1;
}
