#include "capture/claim/claim.h"
#include "capture/state/handles.h"
#include "capture/state/recording.h"

#include <stdlib.h>
#include <string.h>

static struct registry kernels;

struct kernel *kernel_get(cl_kernel handle, size_t argument_count)
{
    struct kernel *kernel = registry_get(&kernels, handle, sizeof *kernel);
    while (kernel && kernel->arguments.count < argument_count)
        if (!RECORDER_APPEND(kernel->arguments))
            return NULL;
    return kernel;
}

void argument_set(struct kernel_argument *argument, struct record_argument record,
                  struct memory_object *object, struct bytes value)
{
    object_hold(object);
    object_let_go(argument->object);
    free(argument->bytes);
    uint64_t shape = mix(mix(record.kind + 1, value.size),
                         record.values[0] ^ record.values[1] << 16 ^ record.values[2] << 40);
    *argument = (struct kernel_argument){record, object, shape, .size = value.size};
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
