/* Follows a growing journal until it holds enough frames or the app is gone. */
#include "base/clock.h"
#include "base/messages.h"
#include "base/number.h"
#include "distill/distill.h"
#include "distill/frames/frames.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

enum { DEFAULT_FRAMES = 16, SHIM = STDIN_FILENO };
/* Without THNEED_FRAMES a fast app is watched for longer, since its first frames may be a warm-up. */
static const double DEFAULT_SECONDS = 2;
/* Frames that all get the same data are a warm-up or a tuning loop, until they have gone on this long. */
static const double STILL_SECONDS = 10;
static const double MIN_PAUSE = 0.05, PAUSE_PER_LOOK = 4;

struct follower {
    struct distill_options *options;
    size_t size;                    /* of the journal at the last look */
    size_t period_start;            /* of the steady stretch seen then */
    double steady_since, fed_since; /* 0 while it is not so */
    bool has_launches;
};

static bool is_enough(struct follower *follower, const struct trace *trace, const struct period *period)
{
    double now = clock_seconds();
    size_t frames = follower->options->frame_limit ? follower->options->frame_limit : DEFAULT_FRAMES;
    bool is_current = period->length && period->end + period->length >= trace->operations.count;
    if (!is_current || period->start != follower->period_start)
        follower->steady_since = follower->fed_since = 0;
    if (!is_current)
        return false;
    follower->period_start = period->start;
    follower->steady_since = follower->steady_since ? follower->steady_since : now;
    follower->fed_since = follower->fed_since || period->changes < 2 ? follower->fed_since : now;
    if (period->changes >= max_size(frames, 2))
        return follower->options->frame_limit || now - follower->fed_since >= DEFAULT_SECONDS;
    return period->end - period->start >= frames * period->length &&
           now - follower->steady_since >= STILL_SECONDS &&
           (period->changes < 2 || now - follower->fed_since >= 6 * STILL_SECONDS);
}

static bool look(struct follower *follower)
{
    struct arena arena = {.exhausted = exit_out_of_memory};
    struct mapped_file file;
    struct trace trace;
    bool enough = false;
    if (file_map(follower->options->journal, &file) == THNEED_OK && file.bytes.size != follower->size &&
        trace_read(&arena, file.bytes, &trace) == THNEED_OK) {
        struct period period = reorder_into_period(&trace);
        follower->size = file.bytes.size;
        follower->has_launches = trace.operations.count > 0 || trace.refusal;
        enough = is_enough(follower, &trace, &period);
    }
    file_unmap(&file);
    arena_free(&arena);
    return enough;
}

/* True if the shim has ended the recording, or the app has ended. */
static bool wait_for_end(double seconds, struct distill_options *options)
{
    char message;
    struct pollfd shim = {SHIM, POLLIN, 0};
    while (poll(&shim, 1, (int)(seconds * 1000)) > 0) {
        ssize_t got = recv(SHIM, &message, 1, 0);
        options->cut_short |= got < 0 && errno != ECONNRESET;
        if (got <= 0)
            return true;
        options->cut_short |= message == MESSAGE_CUT_SHORT;
        options->name_is_taken |= message == MESSAGE_NAME_TAKEN;
    }
    return false;
}

static void follow(struct follower *follower)
{
    for (double pause = MIN_PAUSE; !wait_for_end(pause, follower->options);) {
        double start = clock_seconds();
        if (look(follower)) {
            /* The shim notices at its next checkpoint. An idle app has none, and what is there will do. */
            send(SHIM, "!", 1, MSG_NOSIGNAL);
            wait_for_end(1, follower->options);
            return;
        }
        pause = fmax(MIN_PAUSE, PAUSE_PER_LOOK * (clock_seconds() - start));
    }
    if (!follower->has_launches)
        look(follower);
}

/* The shim waits for our first process only. thneed record waits for the lock. */
static bool detach(const char *journal)
{
    close_range(STDERR_FILENO + 1, ~0U, 0);
    int claim = open(journal, O_RDONLY | O_CLOEXEC);
    if (claim >= 0)
        flock(claim, LOCK_SH);
    const char *lock_path = getenv("THNEED_RECORD_LOCK");
    int lock = lock_path ? open(lock_path, O_RDONLY | O_CLOEXEC) : -1;
    if (lock >= 0)
        flock(lock, LOCK_SH);
    signal(SIGPIPE, SIG_IGN);
    pid_t child = fork();
    if (child > 0)
        _exit(EXIT_SUCCESS);
    return child == 0;
}

/* Left by captures that were killed together with their distiller. */
static void remove_abandoned_recordings(const char *output)
{
    struct arena arena = {.exhausted = exit_out_of_memory};
    const char *name = strrchr(output, '/') ? strrchr(output, '/') + 1 : output;
    DIR *folder = opendir(arena_format(&arena, "%.*s.", (int)(name - output), output));
    for (const struct dirent *entry; folder && (entry = readdir(folder)) != NULL;) {
        char *end = (char *)entry->d_name + strlen(name);
        if (strncmp(entry->d_name, name, strlen(name)) != 0 || *end != '.')
            continue;
        long process = strtol(end + 1, &end, 10);
        end += strspn(end, "-0123456789");
        if (process > 0 && strcmp(end, RECORDING_SUFFIX) == 0 && kill((pid_t)process, 0) != 0 &&
            errno == ESRCH)
            file_remove_if_abandoned(arena_format(&arena, "%s%s", output, entry->d_name + strlen(name)));
    }
    if (folder)
        closedir(folder);
    arena_free(&arena);
}

static void keep_journal(const struct distill_options *options, const struct distill_outcome *outcome)
{
    char path[sizeof outcome->path + 16];
    snprintf(path, sizeof path, "%s.journal", outcome->written ? outcome->path : options->output);
    if (rename(options->journal, path) != 0) {
        report("cannot keep the journal as %s: %s", path, strerror(errno));
        unlink(options->journal);
    } else if (outcome->written && outcome->needs_journal) {
        report("the journal is kept as %s; thneed distill --help says how to correct the guess", path);
    } else {
        report("the journal is kept as %s", path);
    }
}

int distill_live(struct distill_options options)
{
    if (!detach(options.journal)) {
        report("no model written: cannot start a process: %s", strerror(errno));
        unlink(options.journal);
        return EXIT_FAILURE;
    }
    remove_abandoned_recordings(options.output);
    const char *frames = getenv("THNEED_FRAMES"), *keep = getenv("THNEED_KEEP_JOURNAL");
    if (frames && *frames && (!parse_count(frames, &options.frame_limit) || options.frame_limit == 0)) {
        report("no model written: THNEED_FRAMES is \"%s\", expected a whole number from 1", frames);
        unlink(options.journal);
        return EXIT_FAILURE;
    }
    struct follower follower = {.options = &options};
    follow(&follower);
    if (follower.has_launches && isatty(STDERR_FILENO))
        report("the recording has ended; building and checking the model");
    struct distill_outcome outcome = distill(&options);
    if ((keep && *keep && strcmp(keep, "0") != 0) ||
        (outcome.needs_journal && follower.has_launches && !options.cut_short))
        keep_journal(&options, &outcome);
    else
        unlink(options.journal);
    return outcome.written ? EXIT_SUCCESS : EXIT_FAILURE;
}
