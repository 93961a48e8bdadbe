/* Like some frameworks, this exports the OpenCL functions that it uses itself, and loads the driver at the
 * first call. */
#include <dlfcn.h>
#include <stdlib.h>

static void *find(const char *name)
{
    const char *path = getenv("APP_OPENCL_LIBRARY");
    return dlsym(dlopen(path ? path : "libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL), name);
}

/* Words are passed on unseen, so one signature serves all. */
#define STUB(name)                                                                                           \
    long stub_##name(long a, long b, long c, long d, long e, long f, long g, long h, long i) __asm__(#name); \
    long stub_##name(long a, long b, long c, long d, long e, long f, long g, long h, long i)                 \
    {                                                                                                        \
        return ((__typeof__(stub_##name) *)find(#name))(a, b, c, d, e, f, g, h, i);                          \
    }

/* clang-format off */
STUB(clBuildProgram) STUB(clCreateBuffer) STUB(clCreateCommandQueue)
STUB(clCreateContext) STUB(clCreateKernel) STUB(clCreateProgramWithSource)
STUB(clEnqueueNDRangeKernel) STUB(clEnqueueReadBuffer) STUB(clEnqueueWriteBuffer)
STUB(clFinish) STUB(clGetDeviceIDs) STUB(clGetPlatformIDs)
STUB(clGetProgramBuildInfo) STUB(clReleaseCommandQueue) STUB(clReleaseContext)
STUB(clReleaseKernel) STUB(clReleaseMemObject) STUB(clReleaseProgram)
STUB(clSetKernelArg)
    /* clang-format on */
