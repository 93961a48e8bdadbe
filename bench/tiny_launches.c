/*
 * The baseline for dispatch cost: a hand-written loop of 200 tiny launches a frame, each of which depends on
 * the one before. Arguments are bound once, and a frame waits once. A frame is 64 uint32 in and 64 out.
 */

#include <stdio.h>
#include <stdlib.h>

#include "../samples/model_runner/device.h"
#include "../samples/model_runner/frames.h"

enum { LAUNCH_COUNT = 200, WORD_COUNT = 64, FRAME_BYTES = WORD_COUNT * sizeof(cl_uint) };

/* Each step can be inverted, so the output still depends on the input after all of them. */
static const char source[] =
    "kernel void scramble(global const uint *input, global uint *output, uint salt)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    output[i] = rotate(input[i] * 2654435761u + salt, 13u);\n"
    "}\n";

struct chain {
    struct device device;
    /* Launch i reads buffers[i % 2] and writes the other. */
    cl_mem buffers[2];
    cl_kernel kernels[LAUNCH_COUNT];
};

static cl_kernel create_bound_kernel(cl_program program, cl_mem input, cl_mem output, cl_uint salt)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, "scramble", &status);
    check_opencl(status, "creating a kernel");
    check_opencl(clSetKernelArg(kernel, 0, sizeof(cl_mem), &input), "binding the input");
    check_opencl(clSetKernelArg(kernel, 1, sizeof(cl_mem), &output), "binding the output");
    check_opencl(clSetKernelArg(kernel, 2, sizeof salt, &salt), "binding the salt");
    return kernel;
}

static void chain_open(struct chain *chain)
{
    chain->device = device_open();
    for (size_t i = 0; i < 2; i++)
        chain->buffers[i] = device_create_buffer(&chain->device, FRAME_BYTES, NULL);
    cl_program program = device_build_program(&chain->device, source);
    for (cl_uint i = 0; i < LAUNCH_COUNT; i++)
        chain->kernels[i] =
            create_bound_kernel(program, chain->buffers[i % 2], chain->buffers[(i + 1) % 2], i);
    clReleaseProgram(program);
}

static void chain_close(const struct chain *chain)
{
    for (size_t i = 0; i < LAUNCH_COUNT; i++)
        clReleaseKernel(chain->kernels[i]);
    for (size_t i = 0; i < 2; i++)
        clReleaseMemObject(chain->buffers[i]);
    device_close(&chain->device);
}

static void chain_run(const struct chain *chain, const cl_uint *input, cl_uint *output)
{
    cl_command_queue queue = chain->device.queue;
    const size_t size = WORD_COUNT;
    cl_int status =
        clEnqueueWriteBuffer(queue, chain->buffers[0], CL_FALSE, 0, FRAME_BYTES, input, 0, NULL, NULL);
    check_opencl(status, "uploading a frame");
    for (size_t i = 0; i < LAUNCH_COUNT; i++) {
        status = clEnqueueNDRangeKernel(queue, chain->kernels[i], 1, NULL, &size, &size, 0, NULL, NULL);
        check_opencl(status, "launching a kernel");
    }
    cl_mem result = chain->buffers[LAUNCH_COUNT % 2];
    status = clEnqueueReadBuffer(queue, result, CL_TRUE, 0, FRAME_BYTES, output, 0, NULL, NULL);
    check_opencl(status, "reading a result");
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        (void)fputs("usage: tiny_launches INPUT OUTPUT\n", stderr);
        return 2;
    }
    struct frame_file input_file = frame_file_open(argv[1], "rb");
    struct frame_file output_file = frame_file_open(argv[2], "wb");
    struct chain chain;
    chain_open(&chain);

    cl_uint input[WORD_COUNT];
    cl_uint output[WORD_COUNT];
    while (frame_file_read(&input_file, input, sizeof input)) {
        chain_run(&chain, input, output);
        frame_file_write(&output_file, output, sizeof output);
    }

    chain_close(&chain);
    frame_file_close(&output_file);
    frame_file_close(&input_file);
    return EXIT_SUCCESS;
}
