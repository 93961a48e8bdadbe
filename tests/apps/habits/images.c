/* Images with storage of their own: types, formats, transfers and samplers. */
#include "habit.h"

static void add_images(const char *name, const size_t *region, cl_mem out, cl_mem a, cl_mem b)
{
    CHECK(
        clEnqueueNDRangeKernel(queue, BIND(image_kernel(name), out, a, b), 3, NULL, region, NULL, NO_EVENTS));
}

static void feed_image(cl_mem image, const size_t *region)
{
    CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, ORIGIN, region, 0, 0, take(BLOCK), NO_EVENTS));
}

static void collect_image(cl_mem image, const size_t *region)
{
    CHECK(clEnqueueReadImage(queue, image, CL_TRUE, ORIGIN, region, 0, 0, emit(BLOCK), NO_EVENTS));
}

/* `shape` may carry pitches, up to four blocks in all. */
static cl_mem noise_image(cl_image_format format, cl_image_desc shape)
{
    uint8_t pixels[4 * BLOCK];
    fill_noise(pixels, sizeof pixels, 1);
    return keep(create_image(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, format, shape, pixels));
}

static void run_image_type(const char *name, cl_mem_object_type type, const size_t *region)
{
    cl_image_desc shape = {.image_type = type, .image_width = region[0]};
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        shape.image_array_size = region[1];
    else if (type != CL_MEM_OBJECT_IMAGE1D)
        shape.image_height = region[1];
    if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        shape.image_array_size = region[2];
    if (type == CL_MEM_OBJECT_IMAGE3D)
        shape.image_depth = region[2];
    cl_mem bias = noise_image(byte_pixels, shape);
    cl_mem in = keep(create_image(CL_MEM_READ_ONLY, byte_pixels, shape, NULL));
    cl_mem out = keep(create_image(CL_MEM_WRITE_ONLY, byte_pixels, shape, NULL));
    while (next_frame()) {
        feed_image(in, region);
        add_images(name, region, out, in, bias);
        collect_image(out, region);
    }
}

static void image_1d(void)
{
    run_image_type("add_1d", CL_MEM_OBJECT_IMAGE1D, SIZES(WORDS, 1, 1));
}

static void image_1d_array(void)
{
    run_image_type("add_1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY, SIZES(32, 8, 1));
}

static void image_2d(void)
{
    run_image_type("add_2d", CL_MEM_OBJECT_IMAGE2D, SQUARE);
}

static void image_2d_array(void)
{
    run_image_type("add_2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, SIZES(16, 8, 2));
}

static void image_3d(void)
{
    run_image_type("add_3d", CL_MEM_OBJECT_IMAGE3D, SIZES(16, 4, 4));
}

static void fold_image(cl_mem sums, cl_mem image, cl_channel_type type)
{
    bool is_signed = type >= CL_SIGNED_INT8 && type <= CL_SIGNED_INT32;
    bool is_unsigned = type >= CL_UNSIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    launch(set_uint(BIND(image_kernel("fold_2d"), sums, image), 2, is_signed ? 1 : is_unsigned ? 2 : 0));
}

/* One image of weights in each format that the device has. The odd width exposes a wrong pixel size. */
static void every_image_format(void)
{
    cl_image_format formats[256];
    cl_mem images[COUNT(formats)] = {0}, sums = buffer(BLOCK);
    cl_uint count = 0;
    CHECK(clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, COUNT(formats),
                                     formats, &count));
    for (size_t i = 0; i < count && i < COUNT(formats); i++) {
        cl_channel_order order = formats[i].image_channel_order;
        if (order != CL_DEPTH && order != CL_DEPTH_STENCIL)
            images[i] = noise_image(formats[i], plane(7, 5));
    }
    while (next_frame()) {
        feed(sums);
        for (size_t i = 0; i < COUNT(images); i++)
            if (images[i])
                fold_image(sums, images[i], formats[i].image_channel_data_type);
        collect(sums);
    }
}

/* Made with the OpenCL 1.1 call, as older mobile code does. */
static void half_float_image(void)
{
    cl_image_format format = {CL_RGBA, CL_HALF_FLOAT};
    cl_mem image = keep(CREATE(clCreateImage2D, context, CL_MEM_READ_WRITE, &format, SIDE, SIDE, 0, NULL));
    cl_mem in = buffer(BLOCK);
    while (next_frame()) {
        feed(in);
        launch(BIND(image_kernel("paint"), image, in));
        CHECK(clEnqueueReadImage(queue, image, CL_TRUE, ORIGIN, SQUARE, 0, 0, emit(2 * BLOCK), NO_EVENTS));
    }
}

static cl_image_desc padded_square(void)
{
    cl_image_desc shape = plane(SIDE, SIDE);
    shape.image_row_pitch = PITCH;
    return shape;
}

static void padded_image_transfers(void)
{
    cl_mem bias = noise_image(byte_pixels, padded_square()), in = square_image(), out = square_image();
    uint8_t padded[PITCH * SIDE];
    while (next_frame()) {
        fill_garbage(padded, sizeof padded);
        copy_rows(padded, PITCH, take(BLOCK), ROW, ROW, SIDE);
        CHECK(clEnqueueWriteImage(queue, in, CL_TRUE, ORIGIN, SQUARE, PITCH, 0, padded, NO_EVENTS));
        add_images("add_2d", SQUARE, out, in, bias);
        CHECK(clEnqueueReadImage(queue, out, CL_TRUE, ORIGIN, SQUARE, PITCH, 0, padded, NO_EVENTS));
        copy_rows(emit(BLOCK), ROW, padded, PITCH, ROW, SIDE);
    }
}

/* The input covers a window, and the border around it keeps its first contents. */
static void image_windows(void)
{
    cl_mem in = noise_image(byte_pixels, plane(SIDE, SIDE)), out = square_image();
    while (next_frame()) {
        CHECK(clEnqueueWriteImage(queue, in, CL_FALSE, SIZES(3, 5, 0), SIZES(8, 8, 1), 0, 0, take(256),
                                  NO_EVENTS));
        add_images("add_2d", SQUARE, out, in, in);
        CHECK(clEnqueueReadImage(queue, out, CL_FALSE, SIZES(1, 2, 0), SIZES(12, 10, 1), 0, 0, emit(480),
                                 NO_EVENTS));
        finish();
    }
}

static void mapped_images(void)
{
    cl_mem bias = noise_image(byte_pixels, plane(SIDE, SIDE)), in = square_image(), out = square_image();
    size_t pitch = 0;
    while (next_frame()) {
        void *pixels = CREATE(clEnqueueMapImage, queue, in, CL_TRUE, CL_MAP_WRITE, ORIGIN, SQUARE, &pitch,
                              NULL, NO_EVENTS);
        copy_rows(pixels, pitch, take(BLOCK), ROW, ROW, SIDE);
        unmap(in, pixels);
        add_images("add_2d", SQUARE, out, in, bias);
        pixels = CREATE(clEnqueueMapImage, queue, out, CL_TRUE, CL_MAP_READ, SIZES(4, 0, 0),
                        SIZES(8, SIDE, 1), &pitch, NULL, NO_EVENTS);
        copy_rows(emit(HALF), ROW / 2, pixels, pitch, ROW / 2, SIDE);
        unmap(out, pixels);
    }
}

static void host_pointer_image_per_frame(void)
{
    static _Alignas(4096) uint8_t camera[PITCH * SIDE];
    cl_mem bias = noise_image(byte_pixels, plane(SIDE, SIDE)), out = square_image();
    while (next_frame()) {
        fill_garbage(camera, sizeof camera);
        copy_rows(camera, PITCH, take(BLOCK), ROW, ROW, SIDE);
        cl_mem in =
            create_image(CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, byte_pixels, padded_square(), camera);
        add_images("add_2d", SQUARE, out, in, bias);
        collect_image(out, SQUARE);
        release(in);
    }
}

static void image_copies_and_fills(void)
{
    const cl_uint colour[4] = {1, 20, 130, 240};
    cl_mem data = buffer(BLOCK), first = square_image(), second = square_image(), sum = square_image();
    while (next_frame()) {
        feed(data);
        copy_to_image(first, data);
        CHECK(clEnqueueFillImage(queue, second, colour, ORIGIN, SQUARE, NO_EVENTS));
        CHECK(clEnqueueCopyImage(queue, first, second, SIZES(1, 2, 0), SIZES(5, 3, 0), SIZES(9, 7, 1),
                                 NO_EVENTS));
        CHECK(clEnqueueFillImage(queue, first, colour, SIZES(10, 12, 0), SIZES(3, 2, 1), NO_EVENTS));
        add_images("add_2d", SQUARE, sum, first, second);
        CHECK(clEnqueueCopyImageToBuffer(queue, sum, data, SIZES(2, 1, 0), SIZES(13, 14, 1), 64, NO_EVENTS));
        collect(data);
    }
}

static void image_ping_pong(void)
{
    cl_mem in = square_image(), last = noise_image(byte_pixels, plane(SIDE, SIDE)), next = square_image();
    while (next_frame()) {
        feed_image(in, SQUARE);
        add_images("add_2d", SQUARE, next, last, in);
        collect_image(next, SQUARE);
        swap(&last, &next);
    }
}

static void samplers(void)
{
    const cl_sampler_properties mirrored[] = {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_MIRRORED_REPEAT, 0};
    cl_sampler all[] = {
        CREATE(clCreateSampler, context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR),
        CREATE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST),
        CREATE(clCreateSamplerWithProperties, context, mirrored),
    };
    cl_mem image = keep(create_image(0, (cl_image_format){CL_RGBA, CL_UNORM_INT8}, plane(SIDE, SIDE), NULL));
    cl_mem sums = buffer(BLOCK);
    while (next_frame()) {
        feed_image(image, SQUARE);
        fill_range(sums, 0, BLOCK, 4, 1);
        for (size_t i = 0; i < COUNT(all); i++)
            launch(set_bytes(BIND(image_kernel("resample"), sums, image), 2, sizeof(cl_sampler), &all[i]));
        collect(sums);
    }
    for (size_t i = 0; i < COUNT(all); i++)
        CHECK(clReleaseSampler(all[i]));
}

const Habit image_habits[] = {
    HABIT(image_1d),
    HABIT(image_1d_array),
    HABIT(image_2d),
    HABIT(image_2d_array),
    HABIT(image_3d),
    HABIT(every_image_format),
    HABIT_WITH(half_float_image, {BLOCK}, {2 * BLOCK}),
    HABIT(padded_image_transfers),
    HABIT_WITH(image_windows, {256}, {480}),
    HABIT_WITH(mapped_images, {BLOCK}, {HALF}),
    HABIT(host_pointer_image_per_frame),
    HABIT(image_copies_and_fills),
    HABIT(image_ping_pong),
    HABIT(samplers),
    END_OF_HABITS,
};
