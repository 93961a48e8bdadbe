/*
 * One small recurrent model in a process with a quirk: process QUIRK INPUT OUTPUT.
 * It answers each frame before it reads the next, so pipes make it a daemon. $APP_SEED picks other weights.
 */
#include "app.h"

#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MID_RUN = 4 };

static cl_mem in, bias, state;

static bool read_block(uint8_t *block)
{
    for (size_t used = 0; used < BLOCK;) {
        ssize_t got = read(STDIN_FILENO, block + used, BLOCK - used);
        if (got <= 0)
            return false;
        used += (size_t)got;
    }
    return true;
}

static void start_frame(const uint8_t *block)
{
    upload(in, block);
    blend(in, in, bias);
    blend(state, state, in);
}

static bool serve_frame(void)
{
    uint8_t block[BLOCK];
    if (!read_block(block))
        return false;
    start_frame(block);
    download(state, block);
    if (write(STDOUT_FILENO, block, BLOCK) != (ssize_t)BLOCK)
        fail("cannot write the output");
    return true;
}

static void serve_the_rest(void)
{
    while (serve_frame())
        continue;
    close_device();
}

/* PoCL's compiler installs signal handlers of its own, and a test's crash needs no core file. */
static void die_of(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    raise(number);
}

static void crash_in_mid_frame(void)
{
    start_frame((const uint8_t[BLOCK]){1});
    die_of(SIGSEGV);
}

static void kill_self(void)
{
    die_of(SIGKILL);
}

static void exit_without_handlers(void)
{
    _exit(0);
}

static void exit_with_failure(void)
{
    exit(3);
}

static void wait_for_every_child(void)
{
    int status = 0;
    while (wait(&status) > 0)
        if (status)
            fail("a child failed");
}

static void fork_and_exit(void)
{
    if (fork() == 0)
        exit(0);
    wait_for_every_child();
}

/* The child ends only after its parent has, and holds every inherited descriptor until then. */
static void fork_and_linger(void)
{
    int ends[2];
    char byte;
    if (pipe(ends))
        fail("cannot make a pipe");
    if (fork() == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], &byte, 1));
    }
}

static void run_child_command(void)
{
    const char *command = getenv("APP_CHILD");
    if (!command || system(command))
        fail("$APP_CHILD is not set, or failed");
}

/* The app's own file then takes the freed numbers, and must not receive anyone else's bytes. */
static void close_all_descriptors(void)
{
    for (int descriptor = 3; descriptor < 4096; descriptor++)
        close(descriptor);
    for (int i = 0; i < 64; i++)
        if (open("own.log", O_RDWR | O_CREAT | O_APPEND, 0666) < 0)
            fail("cannot open own.log");
}

/* Its number is free for the capture to take, while the app goes on printing to it. */
static void close_standard_error(void)
{
    close(STDERR_FILENO);
}

static void print_an_error(void)
{
    if (write(STDERR_FILENO, "nonsense\n", 9) >= 0)
        exit(1);
}

/* Making a buffer is no cancellation point, until a capture writes its bytes down. */
static void *create_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    noise_buffer(0, MEGABYTE, 1);
    pthread_testcancel();
    return unused;
}

static void cancel_a_thread(void)
{
    pthread_t thread;
    void *result = NULL;
    if (pthread_create(&thread, NULL, create_while_cancelled, NULL) || pthread_join(thread, &result) ||
        !result)
        fail("the thread was not cancelled");
}

/* Like a launcher that tries the device first. The streams are in place already. */
static void try_opencl_and_exec(void)
{
    open_device(1);
    shared_program();
    execl("/proc/self/exe", "process", "none", "-", "-", NULL);
    fail("cannot start again");
}

static void change_directory(void)
{
    if (chdir("elsewhere"))
        fail("cannot change the directory");
}

static void use_decimal_comma(void)
{
    if (!setlocale(LC_ALL, "") || strcmp(localeconv()->decimal_point, ",") != 0)
        fail("the locale has no decimal comma");
}

static bool started;

static void serve_the_rest_if_started(void)
{
    if (started)
        serve_the_rest();
}

static void register_before_opencl(void)
{
    atexit(serve_the_rest_if_started);
}

static void leave_to_exit_handler(void)
{
    started = true;
    exit(0);
}

static void register_and_exit(void)
{
    atexit(serve_the_rest);
    exit(0);
}

typedef struct {
    const char *name;
    /* Before the first OpenCL call, after a few frames, and after the last frame. */
    void (*before)(void), (*midway)(void), (*after)(void);
} Quirk;

static const Quirk quirks[] = {
    {.name = "none"},
    {.name = "crash", .after = crash_in_mid_frame},
    {.name = "kill", .after = kill_self},
    {.name = "quick_exit", .after = exit_without_handlers},
    {.name = "failure", .after = exit_with_failure},
    {.name = "early_exit_handler", .before = register_before_opencl, .midway = leave_to_exit_handler},
    {.name = "late_exit_handler", .midway = register_and_exit},
    {.name = "fork_first", .before = fork_and_exit},
    {.name = "fork_midway", .midway = fork_and_exit},
    {.name = "lingering_fork", .midway = fork_and_linger},
    {.name = "child", .midway = run_child_command},
    {.name = "close_descriptors_first", .before = close_all_descriptors},
    {.name = "close_descriptors_midway", .midway = close_all_descriptors},
    {.name = "closed_standard_error", .before = close_standard_error, .midway = print_an_error},
    {.name = "cancelled_thread", .midway = cancel_a_thread},
    {.name = "exec", .before = try_opencl_and_exec},
    {.name = "change_directory", .midway = change_directory},
    {.name = "decimal_comma", .before = use_decimal_comma},
};

static const Quirk *find_quirk(const char *name)
{
    for (size_t i = 0; i < COUNT(quirks); i++)
        if (!strcmp(quirks[i].name, name))
            return &quirks[i];
    fail("no such quirk");
}

static void redirect(int descriptor, const char *path, int flags)
{
    if (!strcmp(path, "-"))
        return;
    int opened = open(path, flags, 0666);
    if (opened < 0 || dup2(opened, descriptor) < 0 || close(opened))
        fail("cannot open the input or the output");
}

int main(int argc, char **argv)
{
    if (argc != 4)
        fail("usage: process QUIRK INPUT OUTPUT (- for the standard streams)");
    const Quirk *quirk = find_quirk(argv[1]);
    const char *seed = getenv("APP_SEED");
    redirect(STDIN_FILENO, argv[2], O_RDONLY);
    redirect(STDOUT_FILENO, argv[3], O_WRONLY | O_CREAT | O_TRUNC);
    if (quirk->before)
        quirk->before();
    open_device(1);
    bias = weights(seed ? (uint32_t)strtoul(seed, NULL, 10) : 1);
    state = weights(0);
    in = buffer(BLOCK);
    for (size_t served = 1; serve_frame(); served++)
        if (served == MID_RUN && quirk->midway)
            quirk->midway();
    if (quirk->after)
        quirk->after();
    close_device();
    return 0;
}
