#include "capture/state/kernels.h"

#include "capture/state/recording.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static struct registry kernels, functions;

static const void *function_key(uint64_t program, const char *name)
{
    uintptr_t key = hash_bytes(program, bytes_of_text(name));
    return (const void *)key; /* NOLINT(performance-no-int-to-ptr) */
}

struct kernel_function *function_find(uint64_t program, const char *name)
{
    return registry_find(&functions, function_key(program, name));
}

struct kernel_function *function_add(uint64_t program, const char *name, size_t argument_count)
{
    struct kernel_function *function =
        registry_get(&functions, function_key(program, name), sizeof *function);
    if (function && !function->program)
        *function = (struct kernel_function){program, record_text(name), argument_count, 0};
    return function;
}

static _Thread_local struct kernel *latest;

static struct kernel *find_latest(cl_kernel handle)
{
    struct kernel *kernel = latest;
    return kernel && kernel->handle == handle ? kernel : NULL;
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
        latest = kernel = registry_get(&kernels, handle, sizeof *kernel);
        if (!kernel)
            return NULL;
        atomic_store_explicit(&kernel->handle, handle, memory_order_release);
    }
    return argument_count <= kernel->room || make_room(kernel, argument_count) ? kernel : NULL;
}

void kernel_add(cl_kernel handle, struct kernel_function *function)
{
    struct kernel *kernel = kernel_get(handle, function ? function->argument_count : 0);
    if (kernel) {
        kernel->references++;
        kernel->function = function;
        for (size_t i = 0; i < kernel->room; i += 2)
            __builtin_prefetch(&kernel->arguments[i], 1);
    }
}

static void lose_reference(cl_kernel handle)
{
    struct kernel *kernel = registry_find(&kernels, handle);
    if (!kernel || !kernel->references || --kernel->references > 0)
        return;
    atomic_store_explicit(&kernel->handle, NULL, memory_order_release);
    kernel->function = NULL;
    registry_remove(&kernels, handle);
}

/* In batches, whose entries come into the cache together. */
void kernel_release(cl_kernel handle)
{
    enum { BATCH = 64 };
    static _Atomic(cl_kernel) released[BATCH];
    static atomic_size_t count;
    size_t slot = count++ % BATCH;
    cl_kernel batch[BATCH + 1];
    batch[0] = atomic_exchange(&released[slot], handle);
    if ((!batch[0] && slot < BATCH - 1) || !recorder_enter())
        return;
    for (size_t i = 0; i < BATCH; i++)
        batch[i + 1] = atomic_exchange(&released[i], NULL);
    for (size_t i = 0; i <= BATCH; i++)
        __builtin_prefetch(registry_find(&kernels, batch[i]), 1);
    for (size_t i = 0; i <= BATCH; i++)
        lose_reference(batch[i]);
    recorder_leave();
}

bool kernel_set_quickly(cl_kernel handle, size_t index, struct bytes value)
{
    const struct kernel *kernel = find_latest(handle);
    if (!kernel || index >= kernel->room)
        return false;
    uint64_t word = 0;
    if (value.size == sizeof(uint32_t))
        memcpy(&word, value.data, sizeof(uint32_t));
    else if (value.size <= sizeof word)
        memcpy(&word, value.data, value.size);
    else
        return false;
    bool is_handle = value.size == sizeof(cl_mem) && word;
    if (is_handle && !(kernel->function && index < 64 && kernel->function->takes_memory >> index & 1))
        return false;
    struct kernel_argument *argument = &kernel->arguments[index];
    argument->is_unlooked = is_handle;
    argument->kind = is_handle ? RECORDED_MEMORY : RECORDED_BYTES;
    argument->size = is_handle ? 0 : (uint32_t)value.size;
    argument->word = word;
    return true;
}

struct kernel_argument scalar_argument(struct bytes value)
{
    struct kernel_argument scalar = {RECORDED_BYTES, .size = (uint32_t)value.size,
                                     .bytes = (uint8_t *)value.data};
    if (value.size > sizeof scalar.word)
        scalar.word = hash_bytes(0, value);
    else
        memcpy(&scalar.word, value.data, value.size);
    return scalar;
}

void argument_clear(struct kernel_argument *argument)
{
    object_let_go(argument->object);
    free(argument->bytes);
    *argument = (struct kernel_argument){0};
}

void argument_set(struct kernel_argument *argument, struct kernel_argument value)
{
    object_hold(value.object);
    uint8_t *copy = value.size > sizeof value.word ? recorder_check(malloc(value.size)) : NULL;
    if (copy)
        memcpy(copy, value.bytes, value.size);
    else if (value.size > sizeof value.word)
        value.size = 0;
    value.bytes = copy;
    argument_clear(argument);
    *argument = value;
}

void look_up_objects(struct kernel_argument *arguments, size_t count)
{
    for (struct kernel_argument *argument = arguments; argument < arguments + count; argument++) {
        if (!argument->is_unlooked)
            continue;
        struct memory_object *object = object_hold(
            object_last_at((cl_mem)(uintptr_t)argument->word)); /* NOLINT(performance-no-int-to-ptr) */
        if (!object)
            recorder_refuse(START_EARLIER, UNKNOWN_OBJECT);
        object_let_go(argument->object);
        argument->object = object;
        argument->word = argument->is_unlooked = 0;
    }
}
