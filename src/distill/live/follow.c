#include "base/clock.h"
#include "base/messages.h"
#include "distill/live/window.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SHIM = STDIN_FILENO };
static const double MIN_PAUSE = 0.05, PAUSE_PER_LOOK = 4, NOTICE_SECONDS = 0.2;

/* At no more than so many of the journal's bytes. */
static void look(struct follower *follower, struct stretch *stretch, size_t most)
{
    struct arena arena = {.exhausted = exit_out_of_memory};
    struct mapped_file file;
    struct trace trace;
    if (file_map(follower->options->journal, &file) == THNEED_OK &&
        (file.bytes.size != follower->size || stretch->takes_any) &&
        trace_read(&arena, (struct bytes){file.bytes.data, min_size(file.bytes.size, most)}, &trace) ==
            THNEED_OK) {
        follower->size = file.bytes.size;
        follower->has_launches = trace.operations.count > 0 || trace.refusal;
        look_for_window(follower, stretch, &trace);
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

static void send_window(struct follower *follower, const struct stretch *stretch)
{
    follower->has_window = stretch->window.length && !follower->has_ended;
    if (!follower->has_window)
        return;
    /* The shim notices at its next checkpoint. An idle app has none, and what is there will do. */
    send(SHIM, &stretch->window, sizeof stretch->window, MSG_NOSIGNAL);
    read_messages(follower, NOTICE_SECONDS);
}

void follow(struct follower *follower)
{
    struct stretch stretch = {.old_bytes = follower->has_window ? follower->size : 0};
    for (double pause = MIN_PAUSE; !stretch.window.length && !stretch.is_worth_a_trial;) {
        read_messages(follower, pause);
        if (follower->has_ended)
            break;
        double start = clock_seconds();
        look(follower, &stretch, NONE);
        pause = fmax(MIN_PAUSE, PAUSE_PER_LOOK * (clock_seconds() - start));
    }
    follower->is_watching = follower->saw_difference = false;
    send_window(follower, &stretch);
    if (follower->has_ended && !follower->has_launches)
        look(follower, &stretch, NONE);
}

void send_late_window(struct follower *follower, size_t built_size)
{
    struct stretch stretch = {.takes_any = true};
    look(follower, &stretch, built_size);
    send_window(follower, &stretch);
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
