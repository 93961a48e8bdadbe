/* A loader layer with the fault that SICK_LAYER names: a crash, a hang, or noise in what blocking reads give
 * a process that is not being captured. */
#include "opencl.h"

#include "layer_entry.h"

#include <stdlib.h>
#include <unistd.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch dispatch;

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                          void *host, cl_uint waits, const cl_event *wait_list, cl_event *event)
{
    const char *fault = getenv("SICK_LAYER");
    if (fault && strcmp(fault, "crash") == 0)
        abort();
    while (fault && strcmp(fault, "hang") == 0)
        pause();
    cl_int status =
        next->clEnqueueReadBuffer(queue, buffer, blocks, offset, size, host, waits, wait_list, event);
    if (blocks && !getenv("THNEED_CAPTURE"))
        *(unsigned char *)host ^= 1;
    return status;
}

EXPORTED cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                            const cl_icd_dispatch **dispatch_out)
{
    next = target;
    *entries_out = copy_dispatch(&dispatch, target, entries);
    *dispatch_out = &dispatch;
    dispatch.clEnqueueReadBuffer = read_buffer;
    return CL_SUCCESS;
}
