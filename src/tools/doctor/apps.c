#include "tools/doctor/apps.h"

#include "base/clock.h"
#include "base/embed.h"
#include "base/messages.h"
#include "base/number.h"
#include "replay/opencl/context.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

EMBED_TEXT(doctor_kernels, "kernels/doctor.cl");

enum { TILE = 8, BLENDS = 51, PIXELS = APP_SIDE * APP_SIDE };

struct app_state {
    const struct context *context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel first, second;
    cl_mem input, middle, output, other;
};

static void check(cl_int code, const char *call)
{
    if (code == CL_SUCCESS)
        return;
    (void)FAIL_OPENCL(code, call);
    report("%s", thneed_last_error());
    exit(EXIT_FAILURE);
}

#define CALL(function, ...) check(function(__VA_ARGS__), "call " #function)
#define CREATE(function, ...)                                                                                \
    ({                                                                                                       \
        cl_int code;                                                                                         \
        __auto_type made = function(__VA_ARGS__, &code);                                                     \
        check(code, "call " #function);                                                                      \
        made;                                                                                                \
    })
#define SET(kernel, index, value) CALL(clSetKernelArg, kernel, index, sizeof(__typeof__(value)), &(value))

static cl_mem make_buffer(const struct app_state *app, cl_mem_flags flags, void *bytes)
{
    return CREATE(clCreateBuffer, app->context->handle, flags | (bytes ? CL_MEM_COPY_HOST_PTR : 0),
                  APP_FRAME_SIZE, bytes);
}

static cl_mem make_weights(const struct app_state *app, cl_mem_flags flags)
{
    static float weights[PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        weights[i] = (float)(i * i % 251) / 251 - 0.5F;
    return make_buffer(app, flags, weights);
}

static void launch(const struct app_state *app, cl_kernel kernel)
{
    CALL(clEnqueueNDRangeKernel, app->queue, kernel, 2, NULL, (size_t[]){APP_SIDE, APP_SIDE},
         (size_t[]){TILE, TILE}, 0, NULL, NULL);
}

static void read_output(const struct app_state *app, void *out)
{
    CALL(clEnqueueReadBuffer, app->queue, app->output, CL_TRUE, 0, APP_FRAME_SIZE, out, 0, NULL, NULL);
}

static void begin_with_brightness(struct app_state *app, const char *second_kernel)
{
    app->first = CREATE(clCreateKernel, app->program, "brightness");
    app->second = CREATE(clCreateKernel, app->program, second_kernel);
    SET(app->first, 0, app->input);
    SET(app->first, 1, app->middle);
}

static void bind_product(struct app_state *app)
{
    app->other = make_weights(app, CL_MEM_READ_ONLY);
    begin_with_brightness(app, "multiply");
    SET(app->second, 0, app->middle);
    SET(app->second, 1, app->other);
    SET(app->second, 2, app->output);
}

static void set_up_buffers(struct app_state *app)
{
    app->input = make_buffer(app, CL_MEM_READ_ONLY, NULL);
    app->middle = make_buffer(app, CL_MEM_READ_WRITE, NULL);
    app->output = make_buffer(app, CL_MEM_WRITE_ONLY, NULL);
    bind_product(app);
}

static void run_buffers(struct app_state *app, const void *in, void *out)
{
    CALL(clEnqueueWriteBuffer, app->queue, app->input, CL_FALSE, 0, APP_FRAME_SIZE, in, 0, NULL, NULL);
    launch(app, app->first);
    launch(app, app->second);
    read_output(app, out);
}

static void set_up_maps(struct app_state *app)
{
    size_t gap = device_number(app->context->device.id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    cl_mem pool = CREATE(clCreateBuffer, app->context->handle, CL_MEM_READ_WRITE, gap + APP_FRAME_SIZE, NULL);
    app->middle = CREATE(clCreateSubBuffer, pool, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                         &(cl_buffer_region){gap, APP_FRAME_SIZE});
    app->input = make_buffer(app, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, NULL);
    app->output = make_buffer(app, CL_MEM_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR, NULL);
    bind_product(app);
}

static void run_maps(struct app_state *app, const void *in, void *out)
{
    void *mapped = CREATE(clEnqueueMapBuffer, app->queue, app->input, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                          0, APP_FRAME_SIZE, 0, NULL, NULL);
    memcpy(mapped, in, APP_FRAME_SIZE);
    CALL(clEnqueueUnmapMemObject, app->queue, app->input, mapped, 0, NULL, NULL);
    launch(app, app->first);
    launch(app, app->second);
    mapped = CREATE(clEnqueueMapBuffer, app->queue, app->output, CL_TRUE, CL_MAP_READ, 0, APP_FRAME_SIZE, 0,
                    NULL, NULL);
    memcpy(out, mapped, APP_FRAME_SIZE);
    CALL(clEnqueueUnmapMemObject, app->queue, app->output, mapped, 0, NULL, NULL);
}

static cl_mem make_image(const struct app_state *app, cl_channel_type type, cl_mem buffer)
{
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                           .image_width = APP_SIDE,
                           .image_height = APP_SIDE,
                           .buffer = buffer};
    return CREATE(clCreateImage, app->context->handle, CL_MEM_READ_WRITE, &(cl_image_format){CL_RGBA, type},
                  &shape, NULL);
}

static void set_up_images(struct app_state *app)
{
    if (!device_number(app->context->device.id, CL_DEVICE_IMAGE_SUPPORT))
        exit(EXIT_APP_UNSUITED);
    cl_mem beneath =
        app->context->has_images_over_buffers
            ? CREATE(clCreateBuffer, app->context->handle, CL_MEM_READ_WRITE, PIXELS * sizeof(cl_half4), NULL)
            : NULL;
    cl_sampler sampler =
        CREATE(clCreateSampler, app->context->handle, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    app->input = make_image(app, CL_UNORM_INT8, NULL);
    app->middle = make_image(app, CL_HALF_FLOAT, beneath);
    app->output = make_buffer(app, CL_MEM_WRITE_ONLY, NULL);
    app->first = CREATE(clCreateKernel, app->program, "edges");
    app->second = CREATE(clCreateKernel, app->program, "strength");
    SET(app->first, 0, app->input);
    SET(app->first, 1, sampler);
    SET(app->first, 2, app->middle);
    SET(app->second, 0, app->middle);
    SET(app->second, 1, sampler);
    SET(app->second, 2, app->output);
}

static void run_images(struct app_state *app, const void *in, void *out)
{
    CALL(clEnqueueWriteImage, app->queue, app->input, CL_FALSE, (size_t[3]){0},
         (size_t[]){APP_SIDE, APP_SIDE, 1}, 0, 0, in, 0, NULL, NULL);
    launch(app, app->first);
    launch(app, app->second);
    read_output(app, out);
}

static void set_up_state(struct app_state *app)
{
    app->input = make_buffer(app, CL_MEM_READ_ONLY, NULL);
    app->middle = make_buffer(app, CL_MEM_READ_WRITE, NULL);
    app->output = make_weights(app, CL_MEM_READ_WRITE);
    app->other = make_buffer(app, CL_MEM_READ_WRITE, NULL);
    begin_with_brightness(app, "blend");
    SET(app->second, 1, app->middle);
}

/* An odd number of blends, so that the two buffers also change places from frame to frame. */
static void run_state(struct app_state *app, const void *in, void *out)
{
    CALL(clEnqueueWriteBuffer, app->queue, app->input, CL_FALSE, 0, APP_FRAME_SIZE, in, 0, NULL, NULL);
    launch(app, app->first);
    for (int i = 1; i <= BLENDS; i++) {
        cl_mem before = app->output;
        float share = (float)i / 2048;
        app->output = app->other;
        app->other = before;
        SET(app->second, 0, before);
        SET(app->second, 2, app->output);
        SET(app->second, 3, share);
        launch(app, app->second);
    }
    read_output(app, out);
}

const struct built_in_app built_in_apps[] = {
    {"buffers", "weights, local memory", set_up_buffers, run_buffers},
    {"maps", "maps, a sub-buffer", set_up_maps, run_maps},
    {"images", "half floats, a sampler", set_up_images, run_images},
    {"state", "52 launches, state", set_up_state, run_state},
    {0}};

static void build(struct app_state *app, struct arena *arena)
{
    const char *source = doctor_kernels;
    cl_device_id device = app->context->device.id;
    app->program = CREATE(clCreateProgramWithSource, app->context->handle, 1, &source, NULL);
    cl_int code = clBuildProgram(app->program, 1, &device,
                                 arena_format(arena, "-DSIDE=%d -DHAS_IMAGES=%d", APP_SIDE,
                                              device_number(device, CL_DEVICE_IMAGE_SUPPORT) != 0),
                                 NULL, NULL);
    static char log[1 << 16];
    if (code != CL_SUCCESS && clGetProgramBuildInfo(app->program, device, CL_PROGRAM_BUILD_LOG,
                                                    sizeof log - 1, log, NULL) == CL_SUCCESS)
        fprintf(stderr, "%s\n", log);
    check(code, "call clBuildProgram");
}

/* The objects last until the process ends, as many apps' do. */
thneed_status app_run(struct arena *arena, const struct built_in_app *app, const char *device, FILE *out)
{
    struct context *context;
    TRY(context_create(device, NULL, &context));
    struct app_state state = {.context = context,
                              .queue = CREATE(clCreateCommandQueue, context->handle, context->device.id, 0)};
    build(&state, arena);
    app->set_up(&state);
    static uint8_t input[APP_FRAME_SIZE], output[APP_FRAME_SIZE];
    LIST(double) times = {0};
    while (fread(input, sizeof input, 1, stdin) == 1) {
        double start = clock_seconds();
        app->run_frame(&state, input, output);
        *APPEND(arena, times) = clock_seconds() - start;
        fwrite(output, sizeof output, 1, out);
    }
    CALL(clFinish, state.queue);
    if (!times.count)
        return FAIL(THNEED_ERROR_USAGE, "there is no frame of %d bytes on standard input", APP_FRAME_SIZE);
    qsort(times.items, times.count, sizeof *times.items, compare_doubles);
    fprintf(stderr, APP_TIME "%.3f\n", 1e3 * times.items[times.count / 2]);
    bool (*is_layer)(void) = (__typeof__(is_layer))dlsym(RTLD_DEFAULT, "thneed_capture_is_layer");
    if (is_layer)
        fprintf(stderr, APP_WAY_IN "%s\n",
                is_layer() ? "as a layer of the loader, where it sees every app"
                           : "through its exports and dlsym, which takes LD_PRELOAD or the drop-in");
    return THNEED_OK;
}
