/* The HDF5 library, loaded on first use. Linked, it and the thirty libraries that it needs would be a part of
 * every start of the toolbox, and of every capture. */
#pragma once

#include "serialize/arrays/npy.h"

#include <hdf5.h>

/* clang-format off */
#define HDF5_FUNCTIONS(X)                                                                                    \
    X(H5Dget_create_plist) X(H5Dget_space) X(H5Dget_type) X(H5Dread) X(H5Eset_auto2) X(H5Ewalk2)             \
    X(H5Fopen) X(H5Idec_ref) X(H5Iget_type) X(H5Lvisit) X(H5Oopen)                                           \
    X(H5Pget_chunk) X(H5Pget_filter2) X(H5Pget_nfilters)                                                     \
    X(H5Screate_simple) X(H5Sget_simple_extent_dims) X(H5Sget_simple_extent_npoints) X(H5Sselect_hyperslab)  \
    X(H5Tcopy) X(H5Tget_class) X(H5Tget_fields) X(H5Tget_native_type) X(H5Tget_sign) X(H5Tget_size)          \
    X(H5Tset_order) X(H5Zfilter_avail)
/* clang-format on */

struct hdf5_library {
#define DECLARE(name) __typeof__(name) *name;
    HDF5_FUNCTIONS(DECLARE)
#undef DECLARE
};

extern struct hdf5_library hdf5;

/* Each thread must call this before it uses the library, and only one may use it at a time. */
THNEED_CHECKED thneed_status hdf5_enter(void);
/* Right after a call that failed: "cannot ACTION: the library's reason". */
THNEED_CHECKED thneed_status hdf5_fail(const char *action);
/* Any kind of identifier. Takes one that is zero or has failed to open. */
void hdf5_release(hid_t identifier);

/* One dataset of an HDF5 file, read frame by frame. Errors leave it to the caller to name it. */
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
