/* Memory that OpenCL did not allocate, such as a camera's frames. To the recording it is a host pointer. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

/* Where an object's bytes come from. */
struct origin {
    cl_mem_flags flags;  /* only the standard's */
    const void *pointer; /* may be NULL */
    bool has_descriptor; /* of a dma-buf, which is mapped if there is no pointer */
    int descriptor;
};

/* From the arguments of the call that made the handle, which may be NULL. Refuses the recording over memory
 * that the shim cannot see. */
struct origin origin_of(cl_mem handle, const cl_mem_properties *properties, cl_mem_flags flags,
                        const void *host);
/* Gives the buffer. */
cl_mem buffer_created(cl_mem buffer, size_t size, struct origin origin);
