/* A vision daemon on thneed.h and OpenCL alone. One thread waits for frames, results and signals. */

#include "events.h"
#include "pipeline.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Some drivers make no callback for a frame that failed. */
enum { FAILURE_CHECK_MILLISECONDS = 100 };

struct daemon {
    struct pipeline pipeline;
    int signals;
    size_t bytes_read; /* of the next frame */
    bool stopping;
    int exit_status;
};

/* Must come before the driver starts threads, which inherit the mask. */
static int open_signals(void)
{
    static const int handled[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        sigaddset(&set, handled[i]);
    int descriptor = sigprocmask(SIG_BLOCK, &set, NULL) == 0 ? signalfd(-1, &set, SFD_CLOEXEC) : -1;
    if (descriptor < 0)
        err(EXIT_FAILURE, "cannot watch for signals");
    return descriptor;
}

static void handle_signal(struct daemon *daemon)
{
    struct signalfd_siginfo signal;
    if (read(daemon->signals, &signal, sizeof signal) != sizeof signal)
        err(EXIT_FAILURE, "cannot read a signal");
    if (signal.ssi_signo == SIGHUP)
        pipeline_reload(&daemon->pipeline);
    else if (signal.ssi_signo == SIGUSR1)
        print_latencies(&daemon->pipeline.latencies);
    else
        daemon->stopping = true;
}

static void read_pixels(struct daemon *daemon)
{
    size_t frame_bytes = daemon->pipeline.preprocessor.frame_bytes;
    uint8_t *pixels = pipeline_next_pixels(&daemon->pipeline);
    ssize_t size = read(STDIN_FILENO, pixels + daemon->bytes_read, frame_bytes - daemon->bytes_read);
    if (size > 0) {
        daemon->bytes_read = (daemon->bytes_read + (size_t)size) % frame_bytes;
        if (daemon->bytes_read == 0)
            pipeline_start_frame(&daemon->pipeline);
        return;
    }
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (size < 0)
        warn("cannot read standard input");
    else if (daemon->bytes_read)
        warnx("the input ends after %zu bytes of a frame, expected %zu: check --size and --format",
              daemon->bytes_read, frame_bytes);
    daemon->exit_status = size < 0 || daemon->bytes_read ? EXIT_FAILURE : EXIT_SUCCESS;
    daemon->stopping = true;
}

static void serve(struct daemon *daemon)
{
    enum { SIGNALS, COMPLETIONS, FRAMES, WATCH_COUNT };
    struct pipeline *pipeline = &daemon->pipeline;
    while (!daemon->stopping) {
        /* While the ring is full the pipe fills up too, and holds its writer back. */
        struct pollfd watched[WATCH_COUNT] = {
            [SIGNALS] = {.fd = daemon->signals, .events = POLLIN},
            [COMPLETIONS] = {.fd = pipeline->completions, .events = POLLIN},
            [FRAMES] = {.fd = pipeline_next_pixels(pipeline) ? STDIN_FILENO : -1, .events = POLLIN}};
        int timeout = pipeline->finished < pipeline->started ? FAILURE_CHECK_MILLISECONDS : -1;
        if (poll(watched, WATCH_COUNT, timeout) < 0 && errno != EINTR)
            err(EXIT_FAILURE, "cannot wait for frames");
        pipeline_collect(pipeline);
        if (watched[SIGNALS].revents)
            handle_signal(daemon);
        else if (watched[FRAMES].revents)
            read_pixels(daemon);
    }
    pipeline_drain(pipeline);
    print_latencies(&pipeline->latencies);
}

int main(int count, char **words)
{
    static struct options options;
    static struct daemon daemon;
    options = options_parse(count, words);
    if (isatty(STDIN_FILENO) || fcntl(STDIN_FILENO, F_GETFD) < 0)
        errx(EXIT_FAILURE, "standard input is closed or a terminal, expected raw frames");
    daemon.signals = open_signals();
    pipeline_open(&daemon.pipeline, &options);
    serve(&daemon);
    pipeline_close(&daemon.pipeline);
    return daemon.exit_status;
}
