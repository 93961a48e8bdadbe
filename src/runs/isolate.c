#include "runs/isolate.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const useconds_t POLL_MICROSECONDS = 2000;

/* Where a child tells its parent why it has failed. */
static int failure_file;

static _Noreturn void end_child(thneed_status status)
{
    if (status != THNEED_OK)
        dprintf(failure_file, "%s", thneed_last_error());
    _exit((int)status);
}

static _Noreturn void end_child_out_of_memory(void)
{
    end_child(FAIL_MEMORY());
}

static _Noreturn void be_child(const struct child *child, const char *device, isolated_job *job,
                               const void *data)
{
    failure_file = child->failure;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Kernels print, and so do drivers about candidates that nobody need hear of. */
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    FILE *reply = fdopen(child->reply, "w");
    struct context *context;
    thneed_status status = reply ? context_create(device, NULL, &context) : FAIL_MEMORY();
    if (status == THNEED_OK) {
        context->arena.exhausted = end_child_out_of_memory;
        status = job(context, data, reply);
    }
    if (status == THNEED_OK && (fflush(reply) != 0 || ferror(reply)))
        status = FAIL_MEMORY();
    end_child(status);
}

struct child child_start(const char *device, double seconds, isolated_job *job, const void *data)
{
    struct child child = {-1, memfd_create("reply", MFD_CLOEXEC), memfd_create("failure", MFD_CLOEXEC),
                          seconds, .deadline = clock_seconds() + seconds};
    if (child.reply >= 0 && child.failure >= 0)
        child.process = fork();
    child.error = errno;
    if (child.process == 0)
        be_child(&child, device, job, data);
    return child;
}

static thneed_status wait_for(const struct child *child, const char **ending, int *status)
{
    if (child->process < 0)
        return child->error == ENOMEM
                   ? FAIL_MEMORY()
                   : FAIL(THNEED_ERROR_MEMORY, "cannot start a process: %s", strerror(child->error));
    while (waitpid(child->process, status, WNOHANG) == 0) {
        if (clock_seconds() > child->deadline) {
            kill(child->process, SIGKILL);
            waitpid(child->process, status, 0);
            return FAIL(THNEED_ERROR_DEVICE, "it hangs: no end after %.0f s", child->seconds);
        }
        usleep(POLL_MICROSECONDS);
    }
    *ending = WIFSIGNALED(*status) ? strsignal(WTERMSIG(*status)) : NULL;
    return THNEED_OK;
}

thneed_status child_finish(struct child *child, struct arena *arena, struct bytes *reply)
{
    const char *ending = NULL;
    int code = 0;
    thneed_status status = wait_for(child, &ending, &code);
    struct bytes message;
    thneed_status of_reply = file_take_contents(arena, child->reply, reply);
    thneed_status of_message = file_take_contents(arena, child->failure, &message);
    const char *failure = (const char *)message.data;
    TRY(status);
    TRY(of_reply);
    TRY(of_message);
    if (ending || (WEXITSTATUS(code) && !*failure))
        return FAIL(THNEED_ERROR_DEVICE, "it crashes: %s", ending ? ending : "the driver ends the process");
    return WEXITSTATUS(code) ? FAIL((thneed_status)WEXITSTATUS(code), "%s", failure) : THNEED_OK;
}

thneed_status isolate(const char *device, double seconds, isolated_job *job, const void *data,
                      struct arena *arena, struct bytes *reply)
{
    struct child child = child_start(device, seconds, job, data);
    return child_finish(&child, arena, reply);
}

/* Each part is padded, so that the parent can use arrays where they lie. */
void reply_put(FILE *reply, struct bytes bytes)
{
    static const uint64_t padding;
    const struct bytes pieces[] = {
        {(const uint8_t *)&(uint64_t){bytes.size}, sizeof(uint64_t)},
        bytes,
        {(const uint8_t *)&padding, round_up(bytes.size, sizeof padding) - bytes.size}};
    /* A reply may end early, but must have no hole. */
    for (size_t i = 0; i < COUNT_OF(pieces) && !ferror(reply); i++)
        if (pieces[i].size)
            fwrite(pieces[i].data, 1, pieces[i].size, reply);
    fflush(reply);
}

struct bytes reply_take(struct bytes *reply)
{
    uint64_t size = UINT64_MAX;
    if (reply->size >= sizeof size)
        memcpy(&size, reply->data, sizeof size);
    size_t whole = add_sizes(sizeof size, round_up(size, sizeof size));
    if (whole > reply->size)
        return *reply = (struct bytes){0};
    struct bytes part = {reply->data + sizeof size, size};
    *reply = (struct bytes){reply->data + whole, reply->size - whole};
    return part;
}

bool reply_take_into(struct bytes *reply, void *object, size_t size)
{
    struct bytes part = reply_take(reply);
    memset(object, 0, size);
    if (part.data && part.size == size)
        memcpy(object, part.data, size);
    return part.data && part.size == size;
}

void reply_put_spans(FILE *reply, span_set spans)
{
    reply_put(reply, (struct bytes){(const uint8_t *)spans.items, spans.count * sizeof *spans.items});
}

span_set reply_take_spans(struct bytes *reply)
{
    struct bytes bytes = reply_take(reply);
    return (span_set){(struct span *)bytes.data, bytes.size / sizeof(struct span), 0};
}
