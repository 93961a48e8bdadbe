#include "preprocessor.h"

#include <math.h>
#include <stdio.h>

/* The path is relative to the repository's root, where make runs. */
__asm__(".pushsection .rodata\n"
        "preprocess_source:\n"
        ".incbin \"kernels/preprocess.cl\"\n"
        ".byte 0\n"
        ".popsection\n");
extern const char preprocess_source[] __attribute__((visibility("hidden")));

static const char *store_macro(const struct options *options, const thneed_port *port)
{
    if (port->type == THNEED_TYPE_FLOAT32)
        return "STORE_FLOAT32";
    if (port->type == THNEED_TYPE_FLOAT16)
        return "STORE_FLOAT16";
    if (port->type != THNEED_TYPE_UINT8)
        errx(EXIT_FAILURE, "the type of %s is %s, expected uint8, float16 or float32", port->name,
             thneed_type_name(port->type));
    if (options->normalizes)
        errx(EXIT_FAILURE, "%s is uint8 and takes pixels as they are, expected no --mean or --std",
             port->name);
    return "STORE_UINT8";
}

/* A shape with the channels last also settles the layout. */
static struct picture_size find_size(const struct options *options, const thneed_port *port,
                                     bool *interleaved)
{
    size_t count = port->size / thneed_type_size(port->type);
    struct picture_size size = options->input;
    *interleaved = options->interleaved;
    if (size.width) {
        if (size.width * size.height * size.channels != count)
            errx(EXIT_FAILURE, "--input-size makes %zu elements, expected the %zu of %s",
                 size.width * size.height * size.channels, count, port->name);
        return size;
    }
    const size_t *shape = port->shape;
    size_t rank = port->rank;
    for (; rank > 2 && *shape == 1; rank--)
        shape++;
    if (rank == 3 && (shape[2] == 1 || shape[2] == 3)) {
        *interleaved = true;
        return (struct picture_size){shape[1], shape[0], shape[2]};
    }
    if (rank == 3 && shape[0] == 3)
        return (struct picture_size){shape[2], shape[1], shape[0]};
    if (rank == 2 && shape[0] > 3 && shape[1] > 3)
        return (struct picture_size){shape[1], shape[0], 1};
    /* No number is both a square and three times one. */
    for (size_t channels = 1; rank < 3 && channels <= 3; channels += 2) {
        size_t side = (size_t)lround(sqrt((double)count / (double)channels));
        if (side * side * channels == count)
            return (struct picture_size){side, side, channels};
    }
    errx(EXIT_FAILURE, "%s has %zu elements in no known layout, expected --input-size WxHxC", port->name,
         count);
}

static cl_kernel build_kernel(cl_context context, cl_device_id device, const char *definitions)
{
    cl_int status;
    const char *source = preprocess_source;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check_opencl(status, "creating the preprocessing program");
    status = clBuildProgram(program, 1, &device, definitions, NULL, NULL);
    static char log[1 << 16];
    if (status != CL_SUCCESS &&
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL) == CL_SUCCESS)
        warnx("build log:\n%s", log);
    check_opencl(status, "building the preprocessing program");
    cl_kernel kernel = clCreateKernel(program, "preprocess", &status);
    check_opencl(status, "creating the preprocessing kernel");
    clReleaseProgram(program);
    return kernel;
}

static void set_normalization(cl_kernel kernel, const struct options *options, thneed_type type)
{
    cl_float4 scale = {{1, 1, 1, 1}}, offset = {{0}};
    for (size_t channel = 0; type != THNEED_TYPE_UINT8 && channel < 3; channel++) {
        scale.s[channel] = 1 / (255 * options->deviation[channel]);
        offset.s[channel] = -options->mean[channel] / options->deviation[channel];
    }
    check_opencl(clSetKernelArg(kernel, 2, sizeof scale, &scale), "setting the scale");
    check_opencl(clSetKernelArg(kernel, 3, sizeof offset, &offset), "setting the offset");
}

static cl_mem create_zeroed_buffer(const struct preprocessor *preprocessor, size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(preprocessor->context, CL_MEM_READ_WRITE, size, NULL, &status);
    check_opencl(status, "creating a buffer");
    check_opencl(clEnqueueFillBuffer(preprocessor->queue, buffer, &(cl_uchar){0}, 1, 0, size, 0, NULL, NULL),
                 "clearing a buffer");
    return buffer;
}

struct preprocessor preprocessor_open(const struct options *options, const struct network *network)
{
    const thneed_port *port = network->input;
    const char *store = store_macro(options, port);
    bool interleaved;
    struct preprocessor preprocessor = {.context = thneed_session_context(network->session),
                                        .size = find_size(options, port, &interleaved),
                                        .frame_bytes = options_frame_bytes(options)};
    check_opencl(clRetainContext(preprocessor.context), "keeping the context");
    cl_device_id device;
    cl_int status = clGetCommandQueueInfo(thneed_session_queue(network->session), CL_QUEUE_DEVICE,
                                          sizeof(cl_device_id), &device, NULL);
    check_opencl(status, "asking for the device");
    preprocessor.queue = clCreateCommandQueue(preprocessor.context, device, 0, &status);
    check_opencl(status, "creating a queue");

    char definitions[256];
    (void)snprintf(definitions, sizeof definitions,
                   "%s -DFRAME_WIDTH=%zu -DFRAME_HEIGHT=%zu -DCHANNELS=%zu -DPLANAR=%d -DBGR=%d -DSTORE=%s",
                   options->format->definitions, options->frame.width, options->frame.height,
                   preprocessor.size.channels, !interleaved, options->bgr, store);
    preprocessor.kernel = build_kernel(preprocessor.context, device, definitions);
    set_normalization(preprocessor.kernel, options, port->type);

    /* The queue is in order, so one frame's upload waits for the launch that reads the previous one. */
    preprocessor.frame = create_zeroed_buffer(&preprocessor, preprocessor.frame_bytes);
    check_opencl(clSetKernelArg(preprocessor.kernel, 0, sizeof(cl_mem), &preprocessor.frame),
                 "setting the frame");
    for (size_t slot = 0; slot < RING_SIZE; slot++)
        preprocessor.inputs[slot] = create_zeroed_buffer(&preprocessor, port->size);
    check_opencl(clFinish(preprocessor.queue), "clearing the buffers");
    return preprocessor;
}

cl_event preprocessor_enqueue(const struct preprocessor *preprocessor, size_t slot, const void *pixels)
{
    cl_command_queue queue = preprocessor->queue;
    check_opencl(clEnqueueWriteBuffer(queue, preprocessor->frame, CL_FALSE, 0, preprocessor->frame_bytes,
                                      pixels, 0, NULL, NULL),
                 "uploading a frame");
    check_opencl(clSetKernelArg(preprocessor->kernel, 1, sizeof(cl_mem), &preprocessor->inputs[slot]),
                 "setting the input");
    const size_t positions[] = {preprocessor->size.width, preprocessor->size.height};
    cl_event ready;
    check_opencl(
        clEnqueueNDRangeKernel(queue, preprocessor->kernel, 2, NULL, positions, NULL, 0, NULL, &ready),
        "launching the preprocessing");
    /* Another queue may wait only for what has been flushed. */
    check_opencl(clFlush(queue), "starting the preprocessing");
    return ready;
}

void preprocessor_close(const struct preprocessor *preprocessor)
{
    for (size_t slot = 0; slot < RING_SIZE; slot++)
        clReleaseMemObject(preprocessor->inputs[slot]);
    clReleaseMemObject(preprocessor->frame);
    clReleaseKernel(preprocessor->kernel);
    clReleaseCommandQueue(preprocessor->queue);
    clReleaseContext(preprocessor->context);
}
