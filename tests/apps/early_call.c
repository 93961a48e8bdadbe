/* A library whose constructor starts the OpenCL loader before the shim's constructor has run. */
#include "opencl.h"

__attribute__((constructor)) static void count_platforms(void)
{
    cl_uint count = 0;
    (void)clGetPlatformIDs(0, NULL, &count);
}
