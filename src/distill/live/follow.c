#include "base/clock.h"
#include "base/messages.h"
#include "distill/frames/frames.h"
#include "distill/live/live.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { DEFAULT_FRAMES = 16, SHIM = STDIN_FILENO };
/* Without THNEED_FRAMES a fast app is recorded for longer, so that rare branches and long rings show at once.
 */
static const double DEFAULT_SECONDS = 2;
/* Frames that all get the same data are a warm-up or a tuning loop, until they have gone on this long. */
static const double STILL_SECONDS = 10;
static const double MIN_PAUSE = 0.05, PAUSE_PER_LOOK = 4, NOTICE_SECONDS = 0.2;

/* The steady stretch, as the last look saw it. */
struct stretch {
    size_t old_bytes; /* of the journal, whose frames do not count towards enough */
    size_t start;
    double steady_since, fed_since; /* 0 while it is not so */
    struct frame_window window;
};

static size_t count_new_frames(const struct stretch *stretch, const struct trace *trace,
                               const struct period *period)
{
    size_t first = period->start;
    while (first < period->end && operation_at(trace, first)->issued < stretch->old_bytes)
        first++;
    return (period->end - first) / period->length;
}

static bool is_enough(const struct follower *follower, struct stretch *stretch, const struct trace *trace,
                      const struct period *period)
{
    enum { FEWEST_FRAMES = 4 };
    double now = clock_seconds();
    size_t frames = max_size(follower->frame_limit ? follower->frame_limit : DEFAULT_FRAMES, 2);
    bool is_current = period->length && period->end + period->length >= trace->operations.count;
    if (!is_current || period->start != stretch->start)
        stretch->steady_since = stretch->fed_since = 0;
    if (!is_current)
        return false;
    stretch->start = period->start;
    stretch->steady_since = stretch->steady_since ? stretch->steady_since : now;
    stretch->fed_since = stretch->fed_since || period->changes < 2 ? stretch->fed_since : now;
    size_t new_frames = count_new_frames(stretch, trace, period);
    if (!follower->frame_limit && new_frames >= FEWEST_FRAMES &&
        follower->size > journal_room(follower->journal, follower->size, follower->size_limit) / 2)
        return true;
    if (new_frames < frames)
        return false;
    if (period->changes >= frames)
        return follower->frame_limit || now - stretch->fed_since >= DEFAULT_SECONDS;
    return now - stretch->steady_since >= STILL_SECONDS &&
           (period->changes < 2 || now - stretch->fed_since >= 6 * STILL_SECONDS);
}

/* The first frames may still use other objects, as a JIT's do, and would make the shim less strict. */
static void choose_window(struct follower *follower, struct stretch *stretch, const struct trace *trace,
                          const struct period *period)
{
    enum { UNSETTLED_FRAMES = 3 };
    size_t first = find_cut(trace, period), count = (period->end - first) / period->length;
    size_t skipped = min_size(count / 4, UNSETTLED_FRAMES);
    stretch->window =
        (struct frame_window){first + skipped * period->length, period->length, .count = count - skipped};
    struct frames frames;
    size_t early = 0, cut = first + operation_at(trace, first)->watched_before;
    if (find_frames(trace, period, &frames) == THNEED_OK)
        while (early < frames.count && frames.places[early][0] < first)
            early++;
    follower->frame_length = period->length;
    follower->first_operation = cut - min_size(cut, early * period->length);
    follower->frame_identity = 0;
    for (size_t i = 0; i < period->length; i++)
        follower->frame_identity += operation_at(trace, period->start + i)->signature;
}

static void look(struct follower *follower, struct stretch *stretch)
{
    struct arena arena = {.exhausted = exit_out_of_memory};
    struct mapped_file file;
    struct trace trace;
    if (file_map(follower->options->journal, &file) == THNEED_OK && file.bytes.size != follower->size &&
        trace_read(&arena, file.bytes, &trace) == THNEED_OK) {
        struct period period = reorder_into_period(&trace);
        follower->size = file.bytes.size;
        follower->has_launches = trace.operations.count > 0 || trace.refusal;
        if (is_enough(follower, stretch, &trace, &period))
            choose_window(follower, stretch, &trace, &period);
    }
    file_unmap(&file);
    arena_free(&arena);
}

/* Waits for the first of them so long, or without end if that is negative. */
static void read_messages(struct follower *follower, double seconds)
{
    struct distill_options *options = follower->options;
    struct pollfd shim = {SHIM, POLLIN, 0};
    for (char message; !follower->has_ended && poll(&shim, 1, (int)(seconds * 1000)) > 0; seconds = 0) {
        ssize_t got = recv(SHIM, &message, 1, 0);
        follower->has_ended = got <= 0;
        options->cut_short |= got > 0 ? message == MESSAGE_CUT_SHORT : got < 0 && errno != ECONNRESET;
        options->name_is_taken |= got > 0 && message == MESSAGE_NAME_TAKEN;
        follower->is_watching |= got > 0 && message == MESSAGE_WATCHING;
        follower->saw_difference |= got > 0 && message == MESSAGE_DIFFERENCE;
    }
}

void follow(struct follower *follower)
{
    struct stretch stretch = {.old_bytes = follower->size};
    for (double pause = MIN_PAUSE; !stretch.window.length;) {
        read_messages(follower, pause);
        if (follower->has_ended)
            break;
        double start = clock_seconds();
        look(follower, &stretch);
        pause = fmax(MIN_PAUSE, PAUSE_PER_LOOK * (clock_seconds() - start));
    }
    follower->is_watching = follower->saw_difference = false;
    if (!follower->has_ended) {
        /* The shim notices at its next checkpoint. An idle app has none, and what is there will do. */
        send(SHIM, &stretch.window, sizeof stretch.window, MSG_NOSIGNAL);
        read_messages(follower, NOTICE_SECONDS);
    } else if (!follower->has_launches) {
        look(follower, &stretch);
    }
}

void wait_for_news(struct follower *follower)
{
    while (!follower->has_ended && !follower->saw_difference)
        read_messages(follower, -1);
}

const char *describe_difference(struct arena *arena, const struct follower *follower)
{
    struct arena scratch = {.exhausted = exit_out_of_memory};
    struct mapped_file file;
    struct trace trace;
    const char *text = "the recording has stopped";
    if (file_map(follower->options->journal, &file) == THNEED_OK &&
        trace_read(&scratch, file.bytes, &trace) == THNEED_OK && trace.difference && !trace.refusal &&
        trace.operations_before_difference >= follower->first_operation)
        text = arena_format(arena, "around frame %zu the app made %s. It is recorded again",
                            (trace.operations_before_difference - follower->first_operation) /
                                follower->frame_length,
                            trace.difference);
    file_unmap(&file);
    arena_free(&scratch);
    return text;
}

void ask_shim_to_stop(void)
{
    send(SHIM, &(struct frame_window){0}, sizeof(struct frame_window), MSG_NOSIGNAL);
}

size_t journal_size(const struct follower *follower)
{
    struct stat facts;
    return fstat(follower->journal, &facts) == 0 ? (size_t)facts.st_size : 0;
}
