#include "base/progress.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/memory_file.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BOARD_VARIABLE "THNEED_PROGRESS_BOARD"
static const double TICK = 0.1, TERMINAL_SILENCE = 0.5, FIRST_LOG_SILENCE = 1, LOG_SILENCE = 5;

/* Shared without a lock, which a child that crashes would keep. A step may be torn for one tick. */
static struct board {
    atomic_char step[96];
    _Atomic double last_message;
    atomic_bool is_on, is_drawing, is_on_screen;
} * board;

static const char *command_name;
static bool is_terminal;

static void put(const char *text)
{
    (void)!write(STDERR_FILENO, text, strlen(text));
}

static void draw(double elapsed)
{
    char step[sizeof board->step + 1] = "", line[256];
    for (size_t i = 0; i < sizeof board->step; i++)
        step[i] = board->step[i];
    if (is_terminal)
        snprintf(line, sizeof line, "\r%.0f s: %s\033[K", elapsed, step);
    else
        snprintf(line, sizeof line, "%s: %.0f s: %s\n", command_name, elapsed, step);
    board->is_on_screen = is_terminal;
    put(line);
}

/* It takes no lock of the C library's, so the process may fork at any time. */
static void *tick(void *unused)
{
    double started = clock_seconds(), silence = is_terminal ? TERMINAL_SILENCE : FIRST_LOG_SILENCE;
    while (usleep((useconds_t)(TICK * 1e6)) == 0 && board->is_on) {
        board->is_drawing = true;
        double now = clock_seconds();
        if (board->is_on && now - board->last_message >= silence - TICK) {
            draw(now - started);
            silence = is_terminal ? silence : LOG_SILENCE;
            board->last_message = is_terminal ? board->last_message : now;
        }
        board->is_drawing = false;
    }
    return unused;
}

static bool map_board(int descriptor)
{
    void *memory = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    board = memory == MAP_FAILED ? NULL : memory;
    return board;
}

void progress_begin(const char *name, bool shows_in_logs)
{
    const char *setting = getenv("THNEED_PROGRESS");
    command_name = name;
    is_terminal = isatty(STDERR_FILENO);
    unsetenv(BOARD_VARIABLE);
    if ((setting && strcmp(setting, "0") == 0) || !(is_terminal || shows_in_logs))
        return;
    int descriptor = above_standard_streams(memfd_create("thneed progress", MFD_CLOEXEC));
    if (descriptor < 0 || ftruncate(descriptor, sizeof *board) != 0 || !map_board(descriptor))
        return;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), descriptor);
    setenv(BOARD_VARIABLE, path, 1);
    board->last_message = clock_seconds();
    board->is_on = true;
    progress_show_step("loading", 0, 0);
    /* Signals are for the threads that expect them. */
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, tick, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void progress_join(void)
{
    const char *path = getenv(BOARD_VARIABLE);
    int descriptor = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        map_board(descriptor);
        close(descriptor);
    }
}

void progress_clear(void)
{
    enum { MOST_WAITS = 100, MICROSECONDS = 100 };
    if (!board)
        return;
    board->last_message = clock_seconds();
    for (size_t waits = 0; board->is_drawing && waits < MOST_WAITS; waits++)
        usleep(MICROSECONDS);
    if (atomic_exchange(&board->is_on_screen, false))
        put("\r\033[K");
}

void progress_end(void)
{
    if (board)
        board->is_on = false;
    progress_clear();
}

void progress_show_step(const char *step, size_t done, size_t total)
{
    char text[sizeof board->step] = "";
    if (!board)
        return;
    snprintf(text, sizeof text, total ? "%s, %zu of %zu" : "%s", step, done, total);
    for (size_t i = 0; i < sizeof text; i++)
        atomic_store_explicit(&board->step[i], text[i], memory_order_relaxed);
}

struct progress progress_start(const char *noun, size_t total)
{
    progress_show_step(noun, 0, total);
    return (struct progress){noun, total, .started = clock_seconds()};
}

void progress_update(struct progress *progress, size_t done)
{
    double elapsed = clock_seconds() - progress->started;
    if (elapsed - progress->shown < TICK || done == 0)
        return;
    progress->shown = elapsed;
    char line[sizeof board->step];
    if (progress->total)
        snprintf(line, sizeof line, "%zu of %zu %s, %.0f s left", done, progress->total, progress->noun,
                 elapsed / (double)done * (double)(progress->total - done));
    else
        snprintf(line, sizeof line, "%zu %s", done, progress->noun);
    progress_show_step(line, 0, 0);
}
