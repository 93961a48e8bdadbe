#include "capture/hooks/tapes.h"

#include "capture/hooks/halves.h"
#include "capture/state/recording.h"

#include <stdlib.h>

static struct registry tapes;

struct tape *tape_find(const void *handle)
{
    struct tape *tape = registry_find(&tapes, handle);
    if (!tape)
        recorder_refuse(START_EARLIER, "a command buffer or a recording that no recorded call made");
    return tape;
}

void tape_add(const void *handle, cl_command_queue queue)
{
    if (!handle || !recorder_enter())
        return;
    struct tape *tape = registry_get(&tapes, handle, sizeof *tape);
    if (tape)
        *tape = (struct tape){1, .queue = queue};
    recorder_leave();
}

cl_int tape_retain(cl_int code, const void *handle)
{
    if (code != CL_SUCCESS || !recorder_enter())
        return code;
    struct tape *tape = tape_find(handle);
    if (tape)
        tape->references++;
    recorder_leave();
    return code;
}

void tape_release(const void *handle)
{
    if (!recorder_enter())
        return;
    struct tape *tape = registry_find(&tapes, handle);
    if (tape && --tape->references == 0) {
        for (size_t i = 0; i < tape->count; i++) {
            for (size_t j = 0; j < tape->launches[i].argument_count; j++)
                argument_clear(&tape->launches[i].arguments[j]);
            free(tape->launches[i].arguments);
        }
        free(tape->launches);
        registry_remove(&tapes, handle);
    }
    recorder_leave();
}

static void append(struct tape *tape, struct app_command launch)
{
    struct app_command *launches = recorder_check(realloc(tape->launches, (tape->count + 1) * sizeof launch));
    if (!launches)
        return;
    tape->launches = launches;
    struct kernel_argument *copies = recorder_check(calloc(launch.argument_count + 1, sizeof *copies));
    if (!copies)
        return;
    for (size_t i = 0; i < launch.argument_count; i++)
        argument_set(&copies[i], launch.arguments[i]);
    launch.arguments = copies;
    launches[tape->count++] = launch;
}

cl_int tape_launch(cl_int code, const void *handle, cl_kernel kernel, cl_uint dimensions,
                   const size_t *offset, const size_t *global, const size_t *local)
{
    struct app_command launch = {.record.type = COMMAND_LAUNCH};
    if (code != CL_SUCCESS || !describe_launch(kernel, &launch))
        return code;
    set_geometry(&launch.record, dimensions, offset, global, local);
    struct tape *tape = tape_find(handle);
    if (tape)
        append(tape, launch);
    recorder_leave();
    return code;
}

void tape_begin_play(struct call *call, const void *handle)
{
    if (!recorder_enter())
        return;
    const struct tape *tape = registry_find(&tapes, handle);
    if (tape && !call->queue)
        call->queue = tape->queue;
    for (size_t i = 0; tape && i < tape->count; i++)
        for (size_t j = 0; j < tape->launches[i].argument_count; j++)
            call_uses_object(call, argument_object(&tape->launches[i].arguments[j]));
    recorder_leave();
}

/* A launch can wait only for earlier ones, so the tape's order is one that the device may take. */
cl_int tape_end_play(cl_int code, struct call *call, const void *handle)
{
    if (!call_succeeded(call, code))
        return code;
    const struct tape *tape = tape_find(handle);
    for (size_t i = 0; tape && i < tape->count; i++) {
        struct app_command launch = call->command;
        launch.record.type = tape->launches[i].record.type;
        launch.record.launch = tape->launches[i].record.launch;
        launch.arguments = tape->launches[i].arguments;
        launch.argument_count = tape->launches[i].argument_count;
        record_enqueued(&launch, NULL);
    }
    call_record(call);
    call_end(call);
    return code;
}
