/* cl_qcom_recordable_queues. While a recording is open, its queue takes launches without running them. */
#include "capture/hooks/extension.h"
#include "capture/hooks/halves.h"
#include "capture/hooks/tapes.h"
#include "capture/state/recording.h"

#include <string.h>

static struct registry open_recordings; /* by queue */
static atomic_size_t open_count;

const void *open_recording(cl_command_queue queue)
{
    if (open_count == 0 || !recorder_enter())
        return NULL;
    const void **entry = registry_find(&open_recordings, queue), *recording = entry ? *entry : NULL;
    recorder_leave();
    return recording;
}

static void close_recording(const void *recording)
{
    if (!recorder_enter())
        return;
    const struct tape *tape = tape_find(recording);
    const void **entry = tape ? registry_find(&open_recordings, tape->queue) : NULL;
    if (entry && *entry == recording)
        registry_remove(&open_recordings, tape->queue);
    open_count = open_recordings.count;
    recorder_leave();
}

EXTENSION_HOOK(void *, create, cl_command_queue queue, cl_int *code)
{
    void *recording = real_create(queue, code);
    tape_add(recording, queue);
    if (!recording || !recorder_enter())
        return recording;
    const void **entry = registry_get(&open_recordings, queue, sizeof *entry);
    if (entry)
        *entry = recording;
    open_count = open_recordings.count;
    recorder_leave();
    return recording;
}

EXTENSION_HOOK(cl_int, end, void *recording)
{
    cl_int code = real_end(recording);
    if (code == CL_SUCCESS)
        close_recording(recording);
    return code;
}

EXTENSION_HOOK(cl_int, retain, void *recording)
{
    return tape_retain(real_retain(recording), recording);
}

EXTENSION_HOOK(cl_int, release, void *recording)
{
    if (recording)
        close_recording(recording);
    tape_release(recording);
    return real_release(recording);
}

struct new_argument {
    cl_uint launch, index;
    size_t size;
    const void *value;
};

struct new_offset {
    cl_uint launch;
    size_t offset[3];
};

struct new_size {
    cl_uint launch;
    const size_t *size;
};

struct updates {
    size_t argument_count, offset_count, global_count, local_count;
    const struct new_argument *arguments;
    const struct new_offset *offsets;
    const struct new_size *globals, *locals;
};

/* The value is of the kind that the argument had. */
static void update_argument(struct kernel_argument *argument, const struct new_argument *update)
{
    cl_mem handle = NULL;
    if (update->value && update->size == sizeof(cl_mem))
        memcpy(&handle, update->value, sizeof(cl_mem));
    if (argument->kind == RECORDED_SAMPLER)
        recorder_refuse(AVOID_FEATURE, "a recording whose sampler changes");
    else if (argument->kind == RECORDED_LOCAL && !update->value)
        argument->word = update->size;
    else if (argument->kind != RECORDED_BYTES)
        argument_set(argument, (struct kernel_argument){handle ? RECORDED_MEMORY : RECORDED_NULL,
                                                        .object = handle ? call_object(handle) : NULL});
    else if (update->value)
        argument_set(argument, scalar_argument((struct bytes){update->value, update->size}));
}

/* Each gives a hash of the places that it changed. */
static uint64_t update_arguments(struct tape *tape, const struct updates *updates)
{
    uint64_t places = 0;
    for (size_t i = 0; updates->arguments && i < updates->argument_count; i++) {
        const struct new_argument *update = &updates->arguments[i];
        if (update->launch < tape->count && update->index < tape->launches[update->launch].argument_count)
            update_argument(&tape->launches[update->launch].arguments[update->index], update);
        places += mix(mix(1, update->launch), update->index);
    }
    return places;
}

enum geometry { OFFSET = 2, GLOBAL, LOCAL };

static uint64_t update_geometry(struct tape *tape, cl_uint index, enum geometry part, const size_t *values)
{
    struct record_launch *launch = index < tape->count ? &tape->launches[index].record.launch : NULL;
    for (size_t axis = 0; launch && axis < min_size(launch->dimensions, 3); axis++)
        (part == OFFSET   ? launch->offset
         : part == GLOBAL ? launch->global
                          : launch->local)[axis] = values ? values[axis] : 0;
    return mix(part, index);
}

static void update(const void *recording, const struct updates *updates)
{
    if (!recorder_enter())
        return;
    struct tape *tape = tape_find(recording);
    uint64_t places = tape ? update_arguments(tape, updates) : 0;
    for (size_t i = 0; tape && updates->offsets && i < updates->offset_count; i++)
        places += update_geometry(tape, updates->offsets[i].launch, OFFSET, updates->offsets[i].offset);
    for (size_t i = 0; tape && updates->globals && i < updates->global_count; i++)
        places += update_geometry(tape, updates->globals[i].launch, GLOBAL, updates->globals[i].size);
    for (size_t i = 0; tape && updates->locals && i < updates->local_count; i++)
        places += update_geometry(tape, updates->locals[i].launch, LOCAL, updates->locals[i].size);
    /* It would matter whether the driver keeps an update, which its public header leaves open. */
    if (tape && tape->updated && tape->updated != places)
        recorder_refuse(AVOID_FEATURE,
                        "a recording that is updated in other places from one enqueue to the next");
    else if (tape)
        tape->updated = places;
    recorder_leave();
}

EXTENSION_HOOK(cl_int, enqueue, cl_command_queue queue, void *recording, size_t argument_count,
               const struct new_argument *arguments, size_t offset_count, const struct new_offset *offsets,
               size_t global_count, const struct new_size *globals, size_t local_count,
               const struct new_size *locals, WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    update(recording, &(struct updates){argument_count, offset_count, global_count, local_count, arguments,
                                        offsets, globals, locals});
    tape_begin_play(&call, recording);
    cl_int code = real_enqueue(queue, recording, argument_count, arguments, offset_count, offsets,
                               global_count, globals, local_count, locals, FORWARD_WAITING);
    return tape_end_play(code, &call, recording);
}

const struct extension recording_extensions[] = {
    EXTENSION(clNewRecordingQCOM, create),      EXTENSION(clEndRecordingQCOM, end),
    EXTENSION(clRetainRecordingQCOM, retain),   EXTENSION(clReleaseRecordingQCOM, release),
    EXTENSION(clEnqueueRecordingQCOM, enqueue), {0}};
