/* Images that share their bytes with a buffer. */
#include "habit.h"

static cl_mem line_over(cl_mem storage, cl_channel_type type, size_t width)
{
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = width, .buffer = storage};
    return keep(create_image(0, (cl_image_format){CL_RGBA, type}, shape, NULL));
}

static void image_1d_over_buffer(void)
{
    Net net = new_net();
    cl_mem in = line_over(net.in, CL_UNSIGNED_INT8, WORDS), out = line_over(net.out, CL_UNSIGNED_INT8, WORDS);
    cl_mem bias = line_over(net.weights, CL_UNSIGNED_INT8, WORDS);
    run_frames(BIND(image_kernel("add_1d_buffer"), out, in, bias), net.out, net.in);
}

static void several_views_of_one_buffer(void)
{
    Net net = new_net();
    cl_mem narrow = line_over(net.out, CL_UNSIGNED_INT8, WORDS);
    cl_mem wide = line_over(net.out, CL_UNSIGNED_INT32, WORDS / 4);
    while (next_frame()) {
        feed(net.in);
        infer(net);
        launch(set_uint(BIND(image_kernel("fold_view"), net.in, narrow), 2, WORDS));
        launch(set_uint(BIND(image_kernel("fold_view"), net.in, wide), 2, WORDS / 4));
        collect(net.in);
    }
}

/* The narrowest row pitch, in bytes, that the device allows for rows of SIDE byte pixels or more. */
static size_t smallest_pitch(void)
{
    cl_uint pixels = 0;
    cl_int status = clGetDeviceInfo(device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT, sizeof pixels, &pixels, NULL);
    need(status == CL_SUCCESS && pixels && device_lists(CL_DEVICE_EXTENSIONS, "cl_khr_image2d_from_buffer"),
         "2D images over buffers");
    return 4 * (pixels > SIDE ? pixels : SIDE);
}

static cl_mem plane_over(cl_mem storage, size_t width, size_t height, size_t pitch)
{
    cl_image_desc shape = plane(width, height);
    shape.image_row_pitch = pitch;
    shape.buffer = storage;
    return create_image(0, byte_pixels, shape, NULL);
}

/* The pitch is wider than the row: the input goes in through the image and comes out through the buffer. */
static void image_2d_over_buffer(void)
{
    size_t pitch = 2 * smallest_pitch();
    cl_mem storage = noise_buffer(CL_MEM_READ_WRITE, pitch * SIDE, 1), out = buffer(BLOCK);
    cl_mem image = keep(plane_over(storage, SIDE, SIDE, pitch));
    while (next_frame()) {
        CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, ORIGIN, SQUARE, 0, 0, take(BLOCK), NO_EVENTS));
        scramble(out, storage, 1);
        launch(set_uint(BIND(image_kernel("fold_2d"), out, image), 2, 2));
        collect(out);
    }
}

/* As tinygrad does it: each launch gets a new image of another shape over the same buffer. */
static void image_2d_views_per_frame(void)
{
    size_t pitch = smallest_pitch();
    cl_mem storage = buffer(pitch * SIDE), data = buffer(BLOCK);
    while (next_frame()) {
        feed(data);
        launch_items(BIND(kernel("spread"), storage, data), pitch * SIDE / sizeof(cl_uint));
        for (size_t fold = 1; fold <= 2; fold++) {
            cl_mem image = plane_over(storage, SIDE * fold, SIDE / fold, pitch * fold);
            launch(set_uint(BIND(image_kernel("fold_2d"), data, image), 2, 2));
            release(image);
        }
        collect(data);
    }
}

const Habit image_view_habits[] = {
    HABIT(image_1d_over_buffer),
    HABIT(several_views_of_one_buffer),
    HABIT(image_2d_over_buffer),
    HABIT(image_2d_views_per_frame),
    END_OF_HABITS,
};
