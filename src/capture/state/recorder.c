#include "base/cancellation.h"
#include "base/number.h"
#include "capture/state/recording.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum phase { NOT_STARTED, STARTING, RECORDING, OVER };

struct journal_writer journal;
bool is_holding_back;
static _Atomic enum phase phase;
static pthread_mutex_t lock;
static atomic_bool has_nothing_to_save;
static bool is_forked_child, has_inherited_recording;

/* Recursive, since refusing takes it too, as does an exit from a signal handler. */
static void make_lock(void)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&lock, &kind);
    pthread_mutexattr_destroy(&kind);
}

static void take_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_lock);
    pthread_mutex_lock(&lock);
}

static const char *app_name(void)
{
#ifdef __BIONIC__
    return getprogname();
#else
    return program_invocation_short_name;
#endif
}

static void stop(enum ending ending)
{
    if (phase != RECORDING)
        return;
    UNCANCELLABLE;
    phase = OVER;
    /* The journal does not show how an app that was only watched came to its end. */
    journal_close(&journal, ending == ENDING_EXIT && is_holding_back ? ENDING_ASKED : ending);
    if (journal.error == JOURNAL_CROWDS_DISK)
        fputs("thneed: warning: the recording stopped early: the journal would take more space than it "
              "leaves free on its disk\n",
              stderr);
    if (journal.error > 0)
        fprintf(stderr, "thneed: warning: the recording stopped early: cannot write the journal: %s\n",
                journal.error == EBADF ? "the app closed its descriptor" : strerror(journal.error));
    distiller_notify_end(journal.error > 0 ? ENDING_FAILURE : ending);
}

static bool start(void)
{
    UNCANCELLABLE;
    if (settings()->error) {
        fprintf(
            stderr,
            "thneed: no model written: cannot set up the capture: %s. Try a short, absolute THNEED_OUTPUT\n",
            strerror(settings()->error));
        return false;
    }
    size_t limit = 0;
    const char *limit_text = getenv("THNEED_JOURNAL_LIMIT");
    if (limit_text && (!parse_count(limit_text, &limit) || limit == 0)) {
        fprintf(stderr,
                "thneed: no model written: THNEED_JOURNAL_LIMIT is \"%s\", expected a size. Try one such as "
                "500M\n",
                limit_text);
        return false;
    }
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s.%d" RECORDING_SUFFIX, settings()->output, getpid());
    /* The same number may be in use: by this process before an exec, or in another container. */
    for (int other = 1; access(path, F_OK) == 0; other++)
        snprintf(path, sizeof path, "%s.%d-%d" RECORDING_SUFFIX, settings()->output, getpid(), other);
    journal_create(&journal, path, limit ? limit : DEFAULT_JOURNAL_LIMIT);
    RECORD(RECORD_START, (struct record_text){record_text(app_name())});
    if (journal.error > 0)
        fprintf(stderr,
                "thneed: no model written: cannot write %s: %s. Try a THNEED_OUTPUT in another folder\n",
                path, strerror(journal.error));
    else if (distiller_start(path))
        return true;
    journal_close(&journal, ENDING_FAILURE);
    unlink(path);
    return false;
}

bool recorder_enter(void)
{
    if (phase == OVER)
        return false;
    take_lock();
    if (phase == NOT_STARTED) {
        phase = STARTING;
        phase = start() ? RECORDING : OVER;
    }
    if (phase == RECORDING)
        return true;
    pthread_mutex_unlock(&lock);
    return false;
}

bool recorder_enter_even_if_over(void)
{
    if (!has_inherited_recording)
        take_lock();
    return !has_inherited_recording;
}

void recorder_leave(void)
{
    if (journal.error)
        stop(journal.error == JOURNAL_FULL ? ENDING_LIMIT : ENDING_FAILURE);
    if (has_nothing_to_save != !journal.buffered)
        has_nothing_to_save = !journal.buffered;
    pthread_mutex_unlock(&lock);
}

bool recorder_is_over(void)
{
    return phase == OVER;
}

bool recorder_needs_checkpoint(void)
{
    return !has_nothing_to_save;
}

void recorder_checkpoint(void)
{
    if (phase != RECORDING || journal.buffered == 0)
        return;
    journal_flush(&journal);
    if (!journal.error && distiller_wants_no_more())
        stop(ENDING_ASKED);
}

uint64_t record_text(const char *text)
{
    return journal_add_blob(&journal, bytes_of_text(text));
}

/* A refusal goes into the journal, and the distiller reports it. */
static void stop_because(enum ending ending, const char *advice, const char *format, va_list arguments)
{
    if (!recorder_enter())
        return;
    UNCANCELLABLE;
    char why[512];
    vsnprintf(why, sizeof why / 2, format, arguments);
    if (advice)
        snprintf(why + strlen(why), sizeof why / 2, ". Try %s", advice);
    if (ending == ENDING_FAILURE)
        fprintf(stderr, "thneed: warning: the recording stopped early: %s\n", why);
    else
        RECORD(RECORD_REFUSAL, (struct record_text){record_text(why)});
    stop(ending);
    recorder_leave();
}

void recorder_refuse(const char *advice, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    stop_because(ENDING_REFUSAL, advice, format, arguments);
    va_end(arguments);
}

void recorder_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    stop_because(ENDING_FAILURE, NULL, format, arguments);
    va_end(arguments);
}

void *recorder_check(void *allocated)
{
    if (!allocated)
        recorder_fail("out of host memory");
    return allocated;
}

/* A child forked before any OpenCL call may record on its own. One forked later must leave ours alone. */
static void after_fork_in_child(void)
{
    is_forked_child = true;
    has_inherited_recording = phase != NOT_STARTED;
    if (has_inherited_recording)
        phase = OVER;
    distiller_disconnect();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void report_no_work(void)
{
    char kept_journal[PATH_MAX + 32];
    snprintf(kept_journal, sizeof kept_journal, "%s.journal", settings()->output);
    bool a_child_recorded = output_has_changed() || access(kept_journal, F_OK) == 0;
    if (settings()->is_first_process && !is_forked_child && !a_child_recorded)
        dprintf(
            STDERR_FILENO,
            "thneed: no model written: no OpenCL work was seen in %s. Try the app's setting for OpenCL, and "
            "thneed doctor for the driver\n",
            app_name());
}

/* Makes no OpenCL call: the driver may be gone by now. */
__attribute__((destructor)) static void finish(void)
{
    if (phase == NOT_STARTED) {
        phase = OVER;
        if (settings()->error)
            start(); /* which says so */
        else
            report_no_work();
    } else if (recorder_enter()) {
        stop(ENDING_EXIT);
        recorder_leave();
    }
    distiller_wait();
}
