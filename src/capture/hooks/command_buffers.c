/* cl_khr_command_buffer. It is provisional: the calls here have kept their parameters through its versions,
 * while those for copies and fills have not, and are refused like any unknown function. */
#include "capture/hooks/extension.h"
#include "capture/hooks/tapes.h"
#include "capture/state/recording.h"

EXTENSION_HOOK(void *, create, cl_uint queue_count, const cl_command_queue *queues,
               const cl_ulong *properties, cl_int *code)
{
    void *buffer = real_create(queue_count, queues, properties, code);
    if (buffer && queue_count != 1)
        recorder_refuse(AVOID_FEATURE, "a command buffer for several queues");
    tape_add(buffer, buffer ? queues[0] : NULL);
    return buffer;
}

EXTENSION_HOOK(cl_int, retain, void *buffer)
{
    return tape_retain(real_retain(buffer), buffer);
}

EXTENSION_HOOK(cl_int, release, void *buffer)
{
    tape_release(buffer);
    return real_release(buffer);
}

EXTENSION_HOOK(cl_int, add_launch, void *buffer, cl_command_queue queue, const cl_ulong *properties,
               cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
               const size_t *local, cl_uint point_count, const cl_uint *points, cl_uint *point,
               void *mutable_handle)
{
    cl_int code = real_add_launch(buffer, queue, properties, kernel, dimensions, offset, global, local,
                                  point_count, points, point, mutable_handle);
    return tape_launch(code, buffer, kernel, dimensions, offset, global, local);
}

EXTENSION_HOOK(cl_int, enqueue, cl_uint queue_count, cl_command_queue *queues, void *buffer, WAITING)
{
    cl_command_queue queue = queue_count && queues ? queues[0] : NULL;
    struct call call = CALL(COMMAND_MARKER, false);
    tape_begin_play(&call, buffer);
    return tape_end_play(real_enqueue(queue_count, queues, buffer, FORWARD_WAITING), &call, buffer);
}

const struct extension command_buffer_extensions[] = {
    EXTENSION(clCreateCommandBufferKHR, create),   EXTENSION(clRetainCommandBufferKHR, retain),
    EXTENSION(clReleaseCommandBufferKHR, release), EXTENSION(clCommandNDRangeKernelKHR, add_launch),
    EXTENSION(clEnqueueCommandBufferKHR, enqueue), {0}};
