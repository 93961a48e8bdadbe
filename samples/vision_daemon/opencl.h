#ifndef VISION_DAEMON_OPENCL_H
#define VISION_DAEMON_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <err.h>
#include <stdlib.h>

/* The daemon cannot mend a failing device, and leaves the restart to whatever supervises it. */
static inline void check_opencl(cl_int status, const char *action)
{
    if (status != CL_SUCCESS)
        errx(EXIT_FAILURE, "%s: OpenCL error %d", action, status);
}

#endif
