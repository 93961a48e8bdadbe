/*
 * An app of any size. Each launch scrambles the 64 words that the one before it left, with weights that those
 * words pick. So new frames reach other weights than the recorded ones did, and a wrong one shows.
 */

#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../samples/model_runner/device.h"
#include "../samples/model_runner/frames.h"

enum { WORD_COUNT = 64, FRAME_BYTES = WORD_COUNT * sizeof(cl_uint) };
enum { LOOKUPS_PER_FRAME = 1000, STAGING_BYTES = 64 * 1024 };

enum shape { CHAIN, COUNTER, SEPARATE, FRESH, POOLED, SHAPE_COUNT };
static const char *const shape_names[] = {"chain", "counter", "separate", "fresh", "pooled"};

static const char usage[] =
    "usage: scale_app SHAPE LAUNCHES WEIGHT_BYTES INPUT OUTPUT, or scale_app --largest-buffer\n"
    "  chain     two buffers by turns, other scalars for each launch, and all weights in one buffer\n"
    "  counter   the same, but every launch is also given the frame's number\n"
    "  separate  a buffer and weights of its own for each launch\n"
    "  fresh     the same, but the buffers are made anew in each frame\n"
    "  pooled    the same, but as sub-buffers of two buffers, and the weights are written piece by piece";

static const char source[] =
    "kernel void scramble(global const uint *input, global uint *output, global const uint *weights,\n"
    "                     ulong weight_count, uint lookups, uint salt, uint frame)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    uint sum = input[i] + salt + frame, picker = input[(i + 1) % 64];\n"
    "    for (uint lookup = 0; lookup < lookups; lookup++)\n"
    "        sum += weights[(picker + lookup) * 0x9e3779b97f4a7c15ul % weight_count];\n"
    "    output[i] = rotate(sum * 2654435761u, 13u);\n"
    "}\n";

struct app {
    enum shape shape;
    size_t launch_count;
    struct device device;
    cl_kernel kernel;
    /* Launch i reads values[i] and weights[i], and writes values[i + 1], each modulo their count. */
    cl_mem *values, *weights;
    size_t value_count, weight_count, weight_bytes;
    cl_mem value_pool, weight_pool;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        err(EXIT_FAILURE, "allocating %zu times %zu bytes", count, size);
    return memory;
}

/* No two alike, or the journal would store them once. */
static void make_weights(uint64_t *words, size_t size, uint64_t *counter)
{
    for (size_t i = 0; i < size / sizeof *words; i++) {
        uint64_t word = ++*counter * 0x9e3779b97f4a7c15U;
        words[i] = word ^ word >> 29;
    }
}

static size_t pool_stride(const struct app *app, size_t size)
{
    cl_uint bits;
    check_opencl(clGetDeviceInfo(app->device.id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL),
                 "querying the alignment");
    return (size + bits / 8 - 1) / (bits / 8) * (bits / 8);
}

static cl_mem create_pool(const struct app *app, cl_mem *parts, size_t count, size_t size)
{
    size_t stride = pool_stride(app, size);
    cl_mem pool = device_create_buffer(&app->device, count * stride, NULL);
    for (size_t i = 0; i < count; i++) {
        cl_int status;
        cl_buffer_region region = {i * stride, size};
        parts[i] = clCreateSubBuffer(pool, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
        check_opencl(status, "creating a sub-buffer");
    }
    return pool;
}

static void upload(const struct app *app, cl_mem buffer, size_t size, const void *bytes, bool waits)
{
    check_opencl(clEnqueueWriteBuffer(app->device.queue, buffer, waits, 0, size, bytes, 0, NULL, NULL),
                 "uploading");
}

static void create_weights(struct app *app)
{
    size_t staged_count = 1 + STAGING_BYTES / app->weight_bytes;
    uint64_t *staging = allocate(staged_count, app->weight_bytes), counter = 0;
    if (app->shape == POOLED)
        app->weight_pool = create_pool(app, app->weights, app->weight_count, app->weight_bytes);
    for (size_t i = 0; i < app->weight_count; i++) {
        uint64_t *words = staging + i % staged_count * app->weight_bytes / sizeof *words;
        make_weights(words, app->weight_bytes, &counter);
        if (app->shape == POOLED)
            upload(app, app->weights[i], app->weight_bytes, words, (i + 1) % staged_count == 0);
        else
            app->weights[i] = device_create_buffer(&app->device, app->weight_bytes, words);
    }
    check_opencl(clFinish(app->device.queue), "uploading the weights");
    free(staging);
}

static void create_values(struct app *app)
{
    if (app->shape == POOLED)
        app->value_pool = create_pool(app, app->values, app->value_count, FRAME_BYTES);
    for (size_t i = 0; app->shape != POOLED && i < app->value_count; i++)
        app->values[i] = device_create_buffer(&app->device, FRAME_BYTES, NULL);
}

static void release_buffers(const cl_mem *buffers, size_t count, cl_mem pool)
{
    while (count-- > 0)
        clReleaseMemObject(buffers[count]);
    if (pool)
        clReleaseMemObject(pool);
}

static struct app app_open(enum shape shape, size_t launch_count, size_t all_weight_bytes)
{
    struct app app = {.shape = shape, .launch_count = launch_count, .device = device_open()};
    app.value_count = shape >= SEPARATE ? launch_count + 1 : 2;
    app.weight_count = shape >= SEPARATE ? launch_count : 1;
    app.weight_bytes = all_weight_bytes / app.weight_count / sizeof(uint64_t) * sizeof(uint64_t);
    if (app.weight_bytes == 0)
        errx(2, "%zu bytes of weights are too few for %zu buffers", all_weight_bytes, app.weight_count);
    app.values = allocate(app.value_count, sizeof(cl_mem));
    app.weights = allocate(app.weight_count, sizeof(cl_mem));
    create_weights(&app);
    create_values(&app);
    cl_int status;
    cl_program program = device_build_program(&app.device, source);
    app.kernel = clCreateKernel(program, "scramble", &status);
    check_opencl(status, "creating the kernel");
    clReleaseProgram(program);
    return app;
}

static void app_close(const struct app *app)
{
    clReleaseKernel(app->kernel);
    release_buffers(app->values, app->value_count, app->value_pool);
    release_buffers(app->weights, app->weight_count, app->weight_pool);
    free((void *)app->values);
    free((void *)app->weights);
    device_close(&app->device);
}

static void launch(const struct app *app, cl_uint index, cl_uint frame)
{
    cl_ulong weight_words = app->weight_bytes / sizeof(cl_uint);
    cl_uint lookups = (cl_uint)((LOOKUPS_PER_FRAME + app->launch_count - 1) / app->launch_count);
    const struct {
        size_t size;
        const void *value;
    } arguments[] = {{sizeof(cl_mem), &app->values[index % app->value_count]},
                     {sizeof(cl_mem), &app->values[(index + 1) % app->value_count]},
                     {sizeof(cl_mem), &app->weights[index % app->weight_count]},
                     {sizeof weight_words, &weight_words},
                     {sizeof lookups, &lookups},
                     {sizeof index, &index},
                     {sizeof frame, &frame}};
    for (cl_uint i = 0; i < sizeof arguments / sizeof *arguments; i++)
        check_opencl(clSetKernelArg(app->kernel, i, arguments[i].size, arguments[i].value),
                     "setting an argument");
    const size_t size = WORD_COUNT;
    check_opencl(clEnqueueNDRangeKernel(app->device.queue, app->kernel, 1, NULL, &size, &size, 0, NULL, NULL),
                 "launching the kernel");
}

static void app_run(struct app *app, cl_uint frame, cl_uint *words)
{
    if (app->shape == FRESH) {
        release_buffers(app->values, app->value_count, NULL);
        create_values(app);
    }
    upload(app, app->values[0], FRAME_BYTES, words, true);
    for (cl_uint i = 0; i < app->launch_count; i++)
        launch(app, i, app->shape == COUNTER ? frame : 0);
    cl_mem result = app->values[app->launch_count % app->value_count];
    check_opencl(
        clEnqueueReadBuffer(app->device.queue, result, CL_TRUE, 0, FRAME_BYTES, words, 0, NULL, NULL),
        "reading a result");
}

static size_t parse_size(const char *text)
{
    char *end;
    size_t size = strtoull(text, &end, 10);
    if (*text < '1' || *text > '9' || *end)
        errx(2, "\"%s\" is no whole number from 1", text);
    return size;
}

static int print_largest_buffer(void)
{
    struct device device = device_open();
    cl_ulong size;
    check_opencl(clGetDeviceInfo(device.id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof size, &size, NULL),
                 "querying the largest buffer");
    printf("%llu\n", (unsigned long long)size);
    device_close(&device);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--largest-buffer") == 0)
        return print_largest_buffer();
    enum shape shape = CHAIN;
    while (argc == 6 && shape < SHAPE_COUNT && strcmp(argv[1], shape_names[shape]) != 0)
        shape++;
    if (argc != 6 || shape == SHAPE_COUNT)
        errx(2, "%s", usage);
    struct frame_file input = frame_file_open(argv[4], "rb"), output = frame_file_open(argv[5], "wb");
    struct app app = app_open(shape, parse_size(argv[2]), parse_size(argv[3]));
    cl_uint words[WORD_COUNT];
    for (cl_uint frame = 0; frame_file_read(&input, words, sizeof words); frame++) {
        app_run(&app, frame, words);
        frame_file_write(&output, words, sizeof words);
    }
    app_close(&app);
    frame_file_close(&output);
    frame_file_close(&input);
    return EXIT_SUCCESS;
}
