#include "capture/claim/claim.h"
#include "capture/state/handles.h"
#include "capture/state/recording.h"

#include <stdlib.h>
#include <string.h>

static bool discard_kernel(void *entry)
{
    struct kernel *kernel = entry;
    if (!kernel->is_released)
        return false;
    for (size_t i = 0; i < kernel->room; i++) {
        object_let_go(kernel->arguments[i].object);
        free(kernel->arguments[i].bytes);
        kernel->arguments[i] = (struct kernel_argument){0};
    }
    return true;
}

static struct registry kernels = {.discard = discard_kernel};
static _Atomic uint64_t releases;

/* It holds until any kernel is released. */
static _Thread_local struct {
    cl_kernel handle;
    struct kernel *kernel;
    uint64_t releases;
} latest;

static struct kernel *find_latest(cl_kernel handle)
{
    return latest.handle == handle && latest.releases == releases ? latest.kernel : NULL;
}

static bool make_room(struct kernel *kernel, size_t argument_count)
{
    size_t room = max_size(round_up(argument_count, 8), 2 * kernel->room);
    struct kernel_argument *arguments = RECORDER_NEW(struct kernel_argument, room);
    if (!arguments)
        return false;
    if (kernel->room)
        memcpy(arguments, kernel->arguments, kernel->room * sizeof *arguments);
    kernel->arguments = arguments;
    kernel->room = room;
    return true;
}

struct kernel *kernel_get(cl_kernel handle, size_t argument_count)
{
    struct kernel *kernel = find_latest(handle);
    if (!kernel) {
        latest.kernel = kernel = registry_get(&kernels, handle, sizeof *kernel);
        latest.handle = handle;
        latest.releases = releases;
        if (!kernel)
            return NULL;
        kernel->is_released = false;
    }
    return argument_count <= kernel->room || make_room(kernel, argument_count) ? kernel : NULL;
}

void kernel_retain(cl_kernel handle)
{
    struct kernel *kernel = kernel_get(handle, 0);
    if (kernel)
        kernel->retains++;
}

void kernel_release(cl_kernel handle)
{
    struct kernel *kernel = registry_find(&kernels, handle);
    if (kernel && kernel->retains) {
        kernel->retains--;
    } else if (kernel) {
        kernel->is_released = true;
        kernel->identity = (struct kernel_identity){0};
        releases++;
    }
}

void kernel_undo_release(cl_kernel handle)
{
    struct kernel *kernel = registry_find(&kernels, handle);
    if (kernel) {
        kernel->retains += !kernel->is_released;
        kernel->is_released = false;
    }
}

static uint64_t shape_of(struct record_argument record, size_t size)
{
    return mix(mix(record.kind + 1, size),
               record.values[0] ^ record.values[1] << 16 ^ record.values[2] << 40);
}

bool kernel_set_small_scalar(cl_kernel handle, size_t index, struct bytes value)
{
    struct kernel *kernel = value.size == sizeof(uint32_t) ? find_latest(handle) : NULL;
    struct kernel_argument *argument = kernel && index < kernel->room ? &kernel->arguments[index] : NULL;
    if (!argument || argument->object || argument->bytes)
        return false;
    const struct record_argument record = {.kind = RECORDED_BYTES};
    *argument =
        (struct kernel_argument){record, .shape = shape_of(record, sizeof(uint32_t)), .size = value.size};
    memcpy(&argument->word, value.data, sizeof(uint32_t));
    return true;
}

void argument_set(struct kernel_argument *argument, struct record_argument record,
                  struct memory_object *object, struct bytes value)
{
    object_hold(object);
    object_let_go(argument->object);
    free(argument->bytes);
    *argument = (struct kernel_argument){record, object, shape_of(record, value.size), .size = value.size};
    if (value.size <= sizeof argument->word) {
        for (size_t i = 0; i < value.size; i++)
            ((uint8_t *)&argument->word)[i] = value.data[i];
        return;
    }
    argument->word = hash_bytes(0, value);
    argument->bytes = recorder_check(malloc(value.size));
    if (argument->bytes)
        memcpy(argument->bytes, value.data, value.size);
    else
        argument->size = 0;
}
