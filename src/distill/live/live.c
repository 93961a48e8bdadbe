/* Builds a model when the journal has enough frames, and withdraws it and builds again after each difference.
 */
#include "distill/live/live.h"

#include "base/messages.h"
#include "base/number.h"
#include "distill/distill.h"
#include "serialize/journal/journal.h"
#include "serialize/journal/output_stamp.h"
#include "serialize/steps/step_samples.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Not close_range: Linux has it only from 5.9 on, and Android kills a process for a call that it does not
 * know. */
static void close_inherited_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != dirfd(folder))
            close(descriptor);
    }
    if (folder)
        closedir(folder);
}

/* The shim waits for our first process only. thneed record waits for the lock. */
static bool detach(const char *path, int *journal)
{
    close_inherited_descriptors();
    *journal = open(path, O_RDONLY | O_CLOEXEC);
    if (*journal >= 0)
        flock(*journal, LOCK_SH);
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

struct capture {
    struct arena arena;
    struct distill_options options;
    struct follower follower;
    bool keeps_journal;
    const char *recording, *kept_journal; /* the journal's names; the latter is NULL until it has it */
    struct distill_outcome outcome;
    struct mapped_file older_model; /* that ours has replaced */
    struct output_stamp stamp;      /* of ours, or of the older one when that is back */
};

static bool is_on(const char *name)
{
    const char *value = getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

static thneed_status read_settings(struct capture *capture)
{
    const char *frames = getenv("THNEED_FRAMES"), *limit = getenv("THNEED_JOURNAL_LIMIT"),
               *accepted = getenv("THNEED_ACCEPT");
    size_t *frame_limit = &capture->follower.frame_limit;
    if (frames && *frames && (!parse_count(frames, frame_limit) || *frame_limit == 0))
        return FAIL(THNEED_ERROR_USAGE, "THNEED_FRAMES is \"%s\", expected a whole number from 1", frames);
    TRY_WITHIN(parse_differences(accepted ? accepted : "", &capture->options.accepted), "THNEED_ACCEPT");
    /* Whoever sets a limit wants the recording to stop there. */
    if (limit && parse_count(limit, &capture->follower.size_limit))
        capture->options.accepted |= 1U << DIFFERENCE_UNWATCHED;
    capture->options.keeps_inputs = is_on("THNEED_KEEP_INPUTS");
    capture->keeps_journal = is_on("THNEED_KEEP_JOURNAL");
    return THNEED_OK;
}

static bool wants_journal(const struct capture *capture)
{
    return capture->keeps_journal ||
           (capture->outcome.needs_journal && capture->follower.has_launches && !capture->options.cut_short);
}

/* The app may run on, and the journal with it, under its new name. */
static void keep_journal(struct capture *capture)
{
    const struct distill_outcome *outcome = &capture->outcome;
    if (!capture->kept_journal) {
        const char *path = arena_format(&capture->arena, "%s.journal",
                                        outcome->written ? outcome->path : capture->options.output);
        if (rename(capture->recording, path) != 0) {
            report("cannot keep the journal as %s: %s", path, strerror(errno));
            return;
        }
        capture->kept_journal = path;
        if (!capture->follower.has_ended)
            capture->options.journal =
                arena_format(&capture->arena, "/proc/self/fd/%d", capture->follower.journal);
    }
    report("the journal, which holds the app's data, is kept as %s%s", capture->kept_journal,
           outcome->written && outcome->needs_journal
               ? "; thneed distill --help says how to correct the guess"
               : "");
}

static void remove_journal(const struct capture *capture)
{
    struct stat ours, named;
    if (!capture->kept_journal)
        unlink(capture->recording);
    else if (!wants_journal(capture) && fstat(capture->follower.journal, &ours) == 0 &&
             stat(capture->kept_journal, &named) == 0 && same_file(&ours, &named))
        unlink(capture->kept_journal);
}

static void build(struct capture *capture)
{
    if (capture->follower.has_launches && !capture->follower.has_ended && isatty(STDERR_FILENO))
        report("the recording has enough; building and checking the model");
    /* Until then, the terminal is the app's. */
    if (capture->follower.has_ended)
        progress_begin(program_name, true);
    if (!capture->follower.has_ended && !capture->older_model.bytes.data &&
        file_map(capture->options.output, &capture->older_model) != THNEED_OK)
        capture->older_model = (struct mapped_file){0};
    capture->outcome = distill(&capture->options);
    progress_end();
    if (capture->outcome.written)
        capture->stamp = output_stamp(capture->outcome.path);
    if (wants_journal(capture))
        keep_journal(capture);
}

static thneed_status put_back(const struct mapped_file *older, const char *path)
{
    struct pending_file file = {0};
    thneed_status status = pending_file_open_regular(path, &file);
    if (status == THNEED_OK)
        status = pending_file_write(&file, older->bytes.data, older->bytes.size);
    if (status == THNEED_OK)
        status = pending_file_commit(&file);
    pending_file_close(&file);
    return status;
}

/* Leaves the path as it was before, unless someone else has written to it since. */
static void withdraw(struct capture *capture, const char *why)
{
    const char *path = capture->outcome.path;
    if (!capture->outcome.written)
        return;
    capture->outcome.written = false;
    report("withdrew %s: %s", path, why);
    if (strcmp(output_stamp(path).text, capture->stamp.text) != 0)
        return;
    bool is_output = strcmp(output_stamp(capture->options.output).text, capture->stamp.text) == 0;
    if (!is_output || !capture->older_model.bytes.data || put_back(&capture->older_model, path) != THNEED_OK)
        unlink(path);
    if (capture->outcome.has_step_samples)
        unlink(arena_format(&capture->arena, "%s" STEP_SAMPLES_SUFFIX, path));
    if (is_output)
        capture->options.output_stamp =
            arena_format(&capture->arena, "%s", output_stamp(capture->options.output).text);
}

/* Loading may go through loops that give no model. A frame that has failed twice, though, is the app's own.
 */
static bool has_failed_before(struct capture *capture, struct table *failed_frames)
{
    uint64_t frame = capture->follower.frame_identity;
    bool has = table_get(failed_frames, frame) != NONE;
    table_set(failed_frames, &capture->arena, frame, 0);
    return has;
}

static void accompany_app(struct capture *capture)
{
    struct follower *follower = &capture->follower;
    struct table failed_frames = {0};
    for (;;) {
        follow(follower);
        size_t built_size = journal_size(follower),
               size = built_size + sizeof(struct record_header) + sizeof(struct record_end);
        bool is_final = follower->has_ended;
        /* The frames that the shim has found a difference in would not last. */
        if (follower->saw_difference && !is_final)
            continue;
        build(capture);
        if (is_final)
            return;
        if (!capture->outcome.written && has_failed_before(capture, &failed_frames)) {
            ask_shim_to_stop();
            return;
        }
        follower->sizes_vary = capture->outcome.written && capture->outcome.sizes_vary;
        if (!follower->has_window && follower->sizes_vary)
            send_late_window(follower, built_size);
        if (!follower->has_window && !follower->has_ended) {
            withdraw(capture, "the app has yet to settle, and is still recorded");
            continue;
        }
        wait_for_news(follower);
        if (!follower->saw_difference && (follower->is_watching || journal_size(follower) <= size))
            return;
        withdraw(capture, follower->saw_difference ? describe_difference(&capture->arena, follower)
                                                   : "the app has run more frames, which are checked now");
    }
}

int distill_live(struct distill_options options)
{
    struct capture capture = {{.exhausted = exit_out_of_memory}, options, .recording = options.journal};
    capture.follower = (struct follower){&capture.options, .size_limit = DEFAULT_JOURNAL_LIMIT};
    if (!detach(options.journal, &capture.follower.journal)) {
        report("no model written: cannot start a process: %s. Try a higher ulimit -u", strerror(errno));
    } else if (read_settings(&capture) != THNEED_OK) {
        report("no model written: %s. Try again without that setting", thneed_last_error());
    } else {
        remove_abandoned_recordings(options.output);
        accompany_app(&capture);
    }
    remove_journal(&capture);
    file_unmap(&capture.older_model);
    arena_free(&capture.arena);
    return capture.outcome.written ? EXIT_SUCCESS : EXIT_FAILURE;
}
