#include "transfer.h"

#include <unistd.h>

const cl_image_format byte_pixels = {CL_RGBA, CL_UNSIGNED_INT8};

cl_mem create_view(cl_mem parent, size_t offset, size_t size)
{
    cl_buffer_region region = {offset, size};
    return CREATE(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

cl_mem create_image(cl_mem_flags flags, cl_image_format format, cl_image_desc shape, void *host)
{
    return CREATE(clCreateImage, context, flags, &format, &shape, host);
}

cl_image_desc plane(size_t width, size_t height)
{
    return (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
}

cl_mem square_image(void)
{
    return keep(create_image(CL_MEM_READ_WRITE, byte_pixels, plane(SIDE, SIDE), NULL));
}

void write_range(cl_mem memory, cl_bool blocking, size_t offset, size_t size, const void *host)
{
    CHECK(clEnqueueWriteBuffer(queue, memory, blocking, offset, size, host, NO_EVENTS));
}

void read_range(cl_mem memory, cl_bool blocking, size_t offset, size_t size, void *host)
{
    CHECK(clEnqueueReadBuffer(queue, memory, blocking, offset, size, host, NO_EVENTS));
}

void copy_range(cl_mem to, size_t to_offset, cl_mem from, size_t from_offset, size_t size)
{
    CHECK(clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, NO_EVENTS));
}

void fill_range(cl_mem memory, size_t offset, size_t size, size_t pattern_size, uint32_t seed)
{
    uint8_t pattern[128];
    fill_noise(pattern, sizeof pattern, seed);
    CHECK(clEnqueueFillBuffer(queue, memory, pattern, pattern_size, offset, size, NO_EVENTS));
}

void copy_to_image(cl_mem image, cl_mem from)
{
    CHECK(clEnqueueCopyBufferToImage(queue, from, image, 0, ORIGIN, SQUARE, NO_EVENTS));
}

void copy_from_image(cl_mem to, cl_mem image)
{
    CHECK(clEnqueueCopyImageToBuffer(queue, image, to, ORIGIN, SQUARE, 0, NO_EVENTS));
}

void *map_block(cl_mem memory, cl_map_flags flags, size_t offset)
{
    return CREATE(clEnqueueMapBuffer, queue, memory, CL_TRUE, flags, offset, BLOCK, NO_EVENTS);
}

void unmap(cl_mem memory, void *mapped)
{
    CHECK(clEnqueueUnmapMemObject(queue, memory, mapped, NO_EVENTS));
}

void copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        memcpy((char *)to + i * to_pitch, (const char *)from + i * from_pitch, row);
}

void fill_garbage(void *bytes, size_t size)
{
    static uint32_t calls;
    fill_noise(bytes, size, (uint32_t)getpid() * 1000 + calls++);
}

void feed_non_blocking(cl_mem memory)
{
    write_range(memory, CL_FALSE, 0, BLOCK, take(BLOCK));
}

void feed_by_map(cl_mem memory)
{
    void *mapped = map_block(memory, CL_MAP_WRITE, 0);
    memcpy(mapped, take(BLOCK), BLOCK);
    unmap(memory, mapped);
}

void feed_by_rect(cl_mem memory)
{
    uint8_t padded[PITCH * SIDE];
    fill_garbage(padded, sizeof padded);
    copy_rows(padded, PITCH, take(BLOCK), ROW, ROW, SIDE);
    CHECK(clEnqueueWriteBufferRect(queue, memory, CL_TRUE, ORIGIN, ORIGIN, SIZES(ROW, SIDE, 1), 0, 0, PITCH,
                                   0, padded, NO_EVENTS));
}

void collect_non_blocking(cl_mem memory)
{
    read_range(memory, CL_FALSE, 0, BLOCK, emit(BLOCK));
}

void collect_by_map(cl_mem memory)
{
    void *mapped = map_block(memory, CL_MAP_READ, 0);
    memcpy(emit(BLOCK), mapped, BLOCK);
    unmap(memory, mapped);
}

void collect_by_rect(cl_mem memory)
{
    uint8_t padded[PITCH * SIDE];
    fill_garbage(padded, sizeof padded);
    CHECK(clEnqueueReadBufferRect(queue, memory, CL_TRUE, ORIGIN, ORIGIN, SIZES(ROW, SIDE, 1), 0, 0, PITCH, 0,
                                  padded, NO_EVENTS));
    copy_rows(emit(BLOCK), ROW, padded, PITCH, ROW, SIDE);
}
