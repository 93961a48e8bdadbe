/* The OpenCL calls that the C samples share. A failure prints one line and ends the program. */
#ifndef MODEL_RUNNER_DEVICE_H
#define MODEL_RUNNER_DEVICE_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

struct device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
};

void check_opencl(cl_int status, const char *action);

/* Opens the default device of the first platform that has one. */
struct device device_open(void);
void device_close(const struct device *device);

cl_program device_build_program(const struct device *device, const char *source);

/* With `contents`, a read-only copy of them. With NULL, memory for kernels to write. */
cl_mem device_create_buffer(const struct device *device, size_t size, const void *contents);
cl_mem device_create_half_image(const struct device *device, size_t width, size_t height,
                                const void *contents);

#endif
