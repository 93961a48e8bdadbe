#include "device.h"

#include <err.h>
#include <stdlib.h>

enum { MAX_PLATFORMS = 16 };

void check_opencl(cl_int status, const char *action)
{
    if (status != CL_SUCCESS)
        errx(EXIT_FAILURE, "%s: OpenCL error %d", action, status);
}

static cl_device_id find_device(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;

    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS; i++) {
        cl_device_id id;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_DEFAULT, 1, &id, NULL) == CL_SUCCESS)
            return id;
    }
    errx(EXIT_FAILURE, "no OpenCL device: install a driver, such as pocl-opencl-icd");
}

struct device device_open(void)
{
    cl_int status;
    struct device device = {.id = find_device()};
    device.context = clCreateContext(NULL, 1, &device.id, NULL, NULL, &status);
    check_opencl(status, "creating a context");
    device.queue = clCreateCommandQueue(device.context, device.id, 0, &status);
    check_opencl(status, "creating a queue");
    return device;
}

void device_close(const struct device *device)
{
    clReleaseCommandQueue(device->queue);
    clReleaseContext(device->context);
}

static void print_build_log(cl_program program, cl_device_id device)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL) == CL_SUCCESS)
        warnx("build log:\n%s", log);
    free(log);
}

cl_program device_build_program(const struct device *device, const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &status);
    check_opencl(status, "creating a program");
    status = clBuildProgram(program, 1, &device->id, NULL, NULL, NULL);
    if (status != CL_SUCCESS)
        print_build_log(program, device->id);
    check_opencl(status, "building a program");
    return program;
}

static cl_mem_flags memory_flags(const void *contents)
{
    return contents ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
}

cl_mem device_create_buffer(const struct device *device, size_t size, const void *contents)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(device->context, memory_flags(contents), size, (void *)contents, &status);
    check_opencl(status, "creating a buffer");
    return buffer;
}

cl_mem device_create_half_image(const struct device *device, size_t width, size_t height,
                                const void *contents)
{
    cl_image_format format = {CL_RGBA, CL_HALF_FLOAT};
    cl_image_desc layout = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
    cl_int status;
    cl_mem image =
        clCreateImage(device->context, memory_flags(contents), &format, &layout, (void *)contents, &status);
    check_opencl(status, "creating a half-float image");
    return image;
}
