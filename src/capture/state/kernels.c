#include "capture/state/handles.h"
#include "capture/state/recording.h"

static struct registry kernels;

struct kernel *kernel_get(cl_kernel handle, size_t argument_count)
{
    struct kernel *kernel = registry_get(&kernels, handle, sizeof *kernel);
    while (kernel && kernel->objects.count < argument_count)
        if (!RECORDER_APPEND(kernel->arguments) || !RECORDER_APPEND(kernel->objects))
            return NULL;
    return kernel;
}
