#ifdef HDF5_SONAME
#include "serialize/arrays/elements.h"
#include "serialize/arrays/hdf5.h"

#include <stdlib.h>

enum { SMALL_BLOCK_SIZE = 1 << 18, MAX_BLOCK_SIZE = 1 << 26 };

_Static_assert(H5S_MAX_RANK <= NPY_MAX_RANK, "every shape must fit");

static thneed_type integer_type(hid_t native)
{
    bool is_signed = hdf5.H5Tget_sign(native) == H5T_SGN_2;
    for (thneed_type type = THNEED_TYPE_INT8; type <= THNEED_TYPE_INT64; type += 2)
        if (thneed_type_size(type) == hdf5.H5Tget_size(native))
            return is_signed ? type : type + 1;
    return THNEED_TYPE_UNKNOWN;
}

/* The size alone would take bfloat16 for float16. */
static thneed_type float_type(hid_t stored)
{
    static const size_t fraction_bits[] = {10, 23, 52};
    size_t sign_place, exponent_place, exponent, fraction_place, fraction;
    if (hdf5.H5Tget_fields(stored, &sign_place, &exponent_place, &exponent, &fraction_place, &fraction) < 0)
        return THNEED_TYPE_UNKNOWN;
    for (thneed_type type = THNEED_TYPE_FLOAT16; type <= THNEED_TYPE_FLOAT64; type++)
        if (thneed_type_size(type) == hdf5.H5Tget_size(stored) && fraction_place == 0 &&
            fraction == fraction_bits[type - THNEED_TYPE_FLOAT16] &&
            1 + exponent + fraction == 8 * thneed_type_size(type))
            return type;
    return THNEED_TYPE_UNKNOWN;
}

static const char *describe_class(H5T_class_t class)
{
    switch (class) {
    case H5T_STRING:
        return "strings";
    case H5T_COMPOUND:
        return "structures or complex numbers";
    case H5T_VLEN:
        return "lists of varying length";
    case H5T_FLOAT:
        return "floats of an unusual format";
    default:
        return "of an unusual type";
    }
}

/* The library only puts the bytes in order: its own conversions would clamp and truncate in silence. */
static thneed_status read_type(struct hdf5_array *array)
{
    hid_t stored = hdf5.H5Dget_type(array->dataset);
    H5T_class_t class = hdf5.H5Tget_class(stored);
    if (class == H5T_INTEGER || class == H5T_ENUM) { /* h5py's bool is an enumeration */
        array->memory_type = hdf5.H5Tget_native_type(stored, H5T_DIR_ASCEND);
        array->header.type = integer_type(array->memory_type);
    } else if (class == H5T_FLOAT) {
        H5T_order_t order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? H5T_ORDER_BE : H5T_ORDER_LE;
        array->memory_type = hdf5.H5Tcopy(stored);
        if (hdf5.H5Tset_order(array->memory_type, order) >= 0)
            array->header.type = float_type(stored);
    }
    hdf5_release(stored);
    if (array->header.type == THNEED_TYPE_UNKNOWN)
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "its elements are %s, expected bool, integers, float16, float32 or float64",
                    describe_class(class));
    return THNEED_OK;
}

static thneed_status read_shape(struct hdf5_array *array)
{
    hsize_t sizes[H5S_MAX_RANK];
    array->space = hdf5.H5Dget_space(array->dataset);
    int rank = array->space < 0 ? -1 : hdf5.H5Sget_simple_extent_dims(array->space, sizes, NULL);
    if (rank < 0)
        return hdf5_fail("read its shape");
    struct npy_header *header = &array->header;
    header->shape.rank = (size_t)rank;
    header->count = 1;
    for (int axis = 0; axis < rank; axis++) {
        header->shape.sizes[axis] = sizes[axis] < SIZE_MAX ? (size_t)sizes[axis] : SIZE_MAX;
        header->count = multiply_sizes(header->count, header->shape.sizes[axis]);
    }
    if (multiply_sizes(header->count, thneed_type_size(header->type)) == SIZE_MAX)
        return FAIL(THNEED_ERROR_FORMAT, "its shape %s is too large", npy_format_shape(&header->shape).text);
    if (hdf5.H5Sget_simple_extent_npoints(array->space) == 0)
        return FAIL(THNEED_ERROR_USAGE, "it is empty, expected one or more frames");
    return THNEED_OK;
}

/* Left to the first read, a missing filter would be reported as a missing folder of plug-ins. */
static thneed_status check_filters(hid_t properties)
{
    for (int i = 0; i < hdf5.H5Pget_nfilters(properties); i++) {
        char name[64] = "";
        H5Z_filter_t filter =
            hdf5.H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (hdf5.H5Zfilter_avail(filter) <= 0)
            return FAIL(THNEED_ERROR_UNSUPPORTED,
                        "it needs filter %d (%s), expected gzip, szip or a plug-in in HDF5_PLUGIN_PATH",
                        filter, name);
    }
    return THNEED_OK;
}

static thneed_status read_storage(struct hdf5_array *array)
{
    hid_t properties = hdf5.H5Dget_create_plist(array->dataset);
    if (properties < 0)
        return hdf5_fail("read its layout");
    hdf5.H5Pget_chunk(properties, H5S_MAX_RANK, array->chunk);
    thneed_status status = check_filters(properties);
    hdf5_release(properties);
    return status;
}

thneed_status hdf5_array_open(hid_t place, const char *path, struct hdf5_array *array)
{
    *array = (struct hdf5_array){.dataset = hdf5.H5Oopen(place, path, H5P_DEFAULT)};
    if (array->dataset < 0)
        return hdf5_fail("open it");
    TRY(read_type(array));
    TRY(read_shape(array));
    return read_storage(array);
}

static size_t frame_size(const struct hdf5_array *array)
{
    return array->frame_elements * thneed_type_size(array->header.type);
}

thneed_status hdf5_array_divide(struct hdf5_array *array, size_t frame_count)
{
    const struct npy_shape *shape = &array->header.shape;
    while (array->axis + 1 < shape->rank && shape->sizes[array->axis] == 1)
        array->axis++;
    array->frame_count = frame_count;
    array->frame_elements = array->header.count / frame_count;
    array->step = shape->rank ? shape->sizes[array->axis] / frame_count : 1;
    /* A chunk is decompressed for each read that touches it, so a block holds whole chunks where it can. */
    size_t in_chunk = max_size(round_up((size_t)array->chunk[array->axis], array->step) / array->step, 1);
    size_t wanted = round_up(max_size(SMALL_BLOCK_SIZE / frame_size(array), 1), in_chunk);
    size_t allowed = max_size(MAX_BLOCK_SIZE / frame_size(array), 1);
    array->block_capacity = min_size(min_size(wanted, allowed), frame_count);
    array->block = malloc(max_size(array->block_capacity * frame_size(array), 1));
    return array->block ? THNEED_OK : FAIL_MEMORY();
}

static thneed_status read_block(struct hdf5_array *array, struct span frames)
{
    const struct npy_shape *shape = &array->header.shape;
    hsize_t start[H5S_MAX_RANK] = {0}, sizes[H5S_MAX_RANK];
    for (size_t axis = 0; axis < shape->rank; axis++)
        sizes[axis] = shape->sizes[axis];
    start[array->axis] = frames.start * array->step;
    sizes[array->axis] = (span_size(frames)) * array->step;
    if (shape->rank && hdf5.H5Sselect_hyperslab(array->space, H5S_SELECT_SET, start, NULL, sizes, NULL) < 0)
        return hdf5_fail("select its frames");
    hid_t block_space = hdf5.H5Screate_simple((int)shape->rank, sizes, NULL);
    bool is_read = block_space >= 0 && hdf5.H5Dread(array->dataset, array->memory_type, block_space,
                                                    array->space, H5P_DEFAULT, array->block) >= 0;
    thneed_status status = is_read ? THNEED_OK : hdf5_fail("read them");
    hdf5_release(block_space);
    array->held = is_read ? frames : (struct span){0};
    return status;
}

thneed_status hdf5_array_read(struct hdf5_array *array, size_t frame, thneed_type type, void *elements)
{
    if (frame < array->held.start || frame >= array->held.end) {
        struct span frames = {frame, min_size(frame + array->block_capacity, array->frame_count)};
        TRY(hdf5_enter());
        TRY_WITHIN(read_block(array, frames), "frames %zu to %zu", frames.start, frames.end - 1);
    }
    const uint8_t *stored = array->block + (frame - array->held.start) * frame_size(array);
    size_t failed = 0;
    thneed_status status =
        elements_convert(array->header.type, stored, type, elements, array->frame_elements, &failed);
    if (status == THNEED_OK)
        return THNEED_OK;
    struct npy_shape position = npy_position(&array->header.shape, frame * array->frame_elements + failed);
    return FAIL_WITHIN(status, "at %s", npy_format_shape(&position).text);
}

void hdf5_array_close(struct hdf5_array *array)
{
    hdf5_release(array->memory_type);
    hdf5_release(array->space);
    hdf5_release(array->dataset);
    free(array->block);
    *array = (struct hdf5_array){0};
}
#endif
