#include "trial/child.h"

#include "base/memory_file.h"
#include "replay/cpu/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where a child tells its parent why it has failed. */
static int failure_file;
/* Beside a thneed_status in its exit status. */
enum { LACKED_HOST_MEMORY = 0x40, DEVICE_WAS_UNKNOWN = 0x20, STATUS_BITS = 0x1f };

static _Noreturn void end_child(thneed_status status)
{
    if (status != THNEED_OK)
        dprintf(failure_file, "%s", thneed_last_error());
    int causes =
        (host_memory_ran_out ? LACKED_HOST_MEMORY : 0) | (device_was_unknown ? DEVICE_WAS_UNKNOWN : 0);
    _exit(status == THNEED_OK ? EXIT_SUCCESS : (int)status | causes);
}

static _Noreturn void end_child_out_of_memory(void)
{
    end_child(FAIL_MEMORY());
}

struct assignment {
    const struct child *child;
    const char *device;
    child_job *job;
    const void *data;
};

static int be_child(const void *given)
{
    const struct assignment *assignment = given;
    failure_file = assignment->child->failure;
    /* Kernels print, and so do drivers about candidates that nobody need hear of. */
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    FILE *reply = fdopen(assignment->child->reply, "w");
    struct context *context = &(struct context){0};
    thneed_status status = reply ? THNEED_OK : FAIL_MEMORY();
    if (reply && !is_native_device(assignment->device))
        status = context_create(assignment->device, NULL, &context);
    if (status == THNEED_OK) {
        context->arena.exhausted = end_child_out_of_memory;
        status = assignment->job(context, assignment->data, reply);
    }
    if (status == THNEED_OK && (fflush(reply) != 0 || ferror(reply)))
        status = FAIL_MEMORY();
    end_child(status);
}

struct child child_start(const char *device, double timeout, child_job *job, const void *data)
{
    struct child child = {.reply = memfd_create("reply", MFD_CLOEXEC), .timeout = timeout};
    child.failure = child.reply < 0 ? -1 : memfd_create("failure", MFD_CLOEXEC);
    child.process = child.failure < 0
                        ? (struct process){-1, .error = errno}
                        : process_start(be_child, &(struct assignment){&child, device, job, data},
                                        (struct process_options){timeout, .may_crash = true});
    return child;
}

thneed_status child_finish(struct child *child, struct arena *arena, struct bytes *reply)
{
    struct process_end end = process_wait(child->process);
    struct bytes message;
    thneed_status of_reply = file_take_contents(arena, child->reply, reply);
    thneed_status of_message = file_take_contents(arena, child->failure, &message);
    if (end.kind == PROCESS_NOT_STARTED)
        return end.code == ENOMEM
                   ? FAIL_MEMORY()
                   : FAIL(THNEED_ERROR_MEMORY, "cannot start a process: %s", strerror(end.code));
    if (end.kind == PROCESS_TIMED_OUT)
        return FAIL(THNEED_ERROR_DEVICE, "it hangs: no end after %.0f s", child->timeout);
    TRY(of_reply);
    TRY(of_message);
    const char *failure = (const char *)message.data;
    if (end.kind == PROCESS_SIGNALLED)
        return FAIL(THNEED_ERROR_DEVICE, "it crashes: %s", strsignal(end.code));
    if (end.code && !*failure)
        return FAIL(THNEED_ERROR_DEVICE, "it crashes: the driver ends the process");
    host_memory_ran_out |= (end.code & LACKED_HOST_MEMORY) != 0;
    device_was_unknown |= (end.code & DEVICE_WAS_UNKNOWN) != 0;
    return end.code ? FAIL((thneed_status)(end.code & STATUS_BITS), "%s", failure) : THNEED_OK;
}

thneed_status child_run(const char *device, double timeout, child_job *job, const void *data,
                        struct arena *arena, struct bytes *reply)
{
    struct child child = child_start(device, timeout, job, data);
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
