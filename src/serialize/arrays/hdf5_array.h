/* One dataset of an HDF5 file, read frame by frame. Errors leave it to the caller to name it. */
#pragma once

#include "serialize/arrays/hdf5_library.h"
#include "serialize/arrays/npy.h"

struct hdf5_array {
    struct npy_header header; /* as if it were a .npy file in this machine's byte order */
    hid_t dataset, space, memory_type;
    hsize_t chunk[H5S_MAX_RANK]; /* zeros if it has none */

    size_t frame_count, frame_elements;
    size_t axis, step; /* a frame is so many steps along that axis */
    uint8_t *block;
    size_t block_capacity; /* in frames */
    struct span held;      /* the frames in the block */
};

/* Close it after a failure too. */
THNEED_CHECKED thneed_status hdf5_array_open(hid_t place, const char *path, struct hdf5_array *array);
/* The count must divide the first axis that is longer than 1. */
THNEED_CHECKED thneed_status hdf5_array_divide(struct hdf5_array *array, size_t frame_count);
/* Converted as by elements_convert. Fastest in rising order. */
THNEED_CHECKED thneed_status hdf5_array_read(struct hdf5_array *array, size_t frame, thneed_type type,
                                             void *elements);
void hdf5_array_close(struct hdf5_array *array);
