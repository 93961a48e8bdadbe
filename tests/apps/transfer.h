/* Short spellings of the ways to view and move bytes, on the current queue. */
#ifndef APPS_TRANSFER_H
#define APPS_TRANSFER_H

#include "frames.h"

/* A block seen as an image: SIDE rows of SIDE four-byte pixels. */
#define SIDE ((size_t)16)
#define ROW (BLOCK / SIDE)
#define SQUARE SIZES(SIDE, SIDE, 1)
/* The row pitch of host memory with padding. */
#define PITCH (ROW + 32)

extern const cl_image_format byte_pixels;

/* The caller releases these two. */
cl_mem create_view(cl_mem parent, size_t offset, size_t size);
cl_mem create_image(cl_mem_flags flags, cl_image_format format, cl_image_desc shape, void *host);
cl_image_desc plane(size_t width, size_t height);
/* A kept square of byte pixels. */
cl_mem square_image(void);

void write_range(cl_mem memory, cl_bool blocking, size_t offset, size_t size, const void *host);
void read_range(cl_mem memory, cl_bool blocking, size_t offset, size_t size, void *host);
void copy_range(cl_mem to, size_t to_offset, cl_mem from, size_t from_offset, size_t size);
void fill_range(cl_mem memory, size_t offset, size_t size, size_t pattern_size, uint32_t seed);
void copy_to_image(cl_mem image, cl_mem from);
void copy_from_image(cl_mem to, cl_mem image);
void *map_block(cl_mem memory, cl_map_flags flags, size_t offset);
void unmap(cl_mem memory, void *mapped);

void copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row, size_t rows);
/* Bytes that differ in every call and every process, like memory that was never initialised. */
void fill_garbage(void *bytes, size_t size);

/* Other ways to do what feed and collect do. The non-blocking ones leave the waiting to the caller. */
void feed_non_blocking(cl_mem memory);
void feed_by_map(cl_mem memory);
void feed_by_rect(cl_mem memory);
void collect_non_blocking(cl_mem memory);
void collect_by_map(cl_mem memory);
void collect_by_rect(cl_mem memory);

#endif
