/* Turns an app into one that finds OpenCL with dlopen and dlsym, as most frameworks do. */
#ifndef APPS_LOAD_OPENCL_H
#define APPS_LOAD_OPENCL_H

/* Looks in the library that $APP_OPENCL_LIBRARY names, or in libOpenCL.so.1. */
void *opencl_symbol(const char *name);

#define LOADED(name) (__extension__(__typeof__(&name)) opencl_symbol(#name))

#define clBuildProgram LOADED(clBuildProgram)
#define clCreateBuffer LOADED(clCreateBuffer)
#define clCreateCommandQueue LOADED(clCreateCommandQueue)
#define clCreateContext LOADED(clCreateContext)
#define clCreateKernel LOADED(clCreateKernel)
#define clCreateProgramWithSource LOADED(clCreateProgramWithSource)
#define clEnqueueNDRangeKernel LOADED(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer LOADED(clEnqueueReadBuffer)
#define clEnqueueWriteBuffer LOADED(clEnqueueWriteBuffer)
#define clFinish LOADED(clFinish)
#define clGetDeviceIDs LOADED(clGetDeviceIDs)
#define clGetPlatformIDs LOADED(clGetPlatformIDs)
#define clGetProgramBuildInfo LOADED(clGetProgramBuildInfo)
#define clReleaseCommandQueue LOADED(clReleaseCommandQueue)
#define clReleaseContext LOADED(clReleaseContext)
#define clReleaseKernel LOADED(clReleaseKernel)
#define clReleaseMemObject LOADED(clReleaseMemObject)
#define clReleaseProgram LOADED(clReleaseProgram)
#define clSetKernelArg LOADED(clSetKernelArg)

#endif
