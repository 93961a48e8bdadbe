#include "graph/naming.h"
#include "tools/frames/frames.h"

#include <string.h>

struct npy_shape array_shape_of_frames(const thneed_port *port, size_t frame_count)
{
    struct npy_shape shape = {2, {frame_count, port->size / thneed_type_size(port->type)}};
    if (port->rank && port->rank < NPY_MAX_RANK) {
        shape.rank = 1 + port->rank;
        memcpy(shape.sizes + 1, port->shape, port->rank * sizeof *port->shape);
    }
    return shape;
}

/* Axes of size 1, such as a batch axis, do not change where any element lies. */
static struct npy_shape squeeze(const size_t *sizes, size_t rank)
{
    struct npy_shape shape = {0};
    for (size_t axis = 0; axis < rank && shape.rank < NPY_MAX_RANK; axis++)
        if (sizes[axis] != 1)
            shape.sizes[shape.rank++] = sizes[axis];
    return shape;
}

/* Where the port's shape is known, the same elements in other axes are most likely in another order. */
static bool suits_shape(const size_t *sizes, size_t rank, const thneed_port *port)
{
    size_t count = 1;
    for (size_t axis = 0; axis < rank; axis++)
        count = multiply_sizes(count, sizes[axis]);
    return port->rank == 0 || rank <= 1 ||
           (count == port->size / thneed_type_size(port->type) &&
            shapes_agree(sizes, rank, port->shape, port->rank));
}

static bool holds_frames(const struct npy_header *array, const thneed_port *port, size_t frame_elements)
{
    struct npy_shape shape = squeeze(array->shape.sizes, array->shape.rank);
    if (array->count == 0 || array->count % frame_elements != 0)
        return false;
    if (array->count == frame_elements)
        return suits_shape(shape.sizes, shape.rank, port);
    if (shape.sizes[0] == array->count / frame_elements)
        return suits_shape(shape.sizes + 1, shape.rank - 1, port);
    /* Frames back to back, as in a raw file. In another type, they may as well be one frame's bytes. */
    return array->shape.rank == 1 && array->type == (port->type ? port->type : THNEED_TYPE_UINT8);
}

static thneed_status fail_shape(const struct npy_header *array, const thneed_port *port)
{
    struct npy_shape frames = array_shape_of_frames(port, 1), frame = {.rank = frames.rank - 1};
    memcpy(frame.sizes, frames.sizes + 1, frame.rank * sizeof *frame.sizes);
    if (port->type == THNEED_TYPE_UNKNOWN)
        error_set("%zu bytes for %s, whose type is unknown", port->size, port->name);
    else if (port->rank)
        error_set("the shape %s for %s", npy_format_shape(&frame).text, port->name);
    else
        error_set("%zu elements for %s", frame.sizes[0], port->name);
    return FAIL_WITHIN(THNEED_ERROR_USAGE, "it is %s %s, expected one frame, or frames along the first axis",
                       thneed_type_name(array->type), npy_format_shape(&array->shape).text);
}

thneed_status array_count_frames(const struct npy_header *array, const thneed_port *port, size_t *frame_count)
{
    size_t element_size = thneed_type_size(port->type ? port->type : array->type);
    /* These are NumPy's defaults, and so rarely what the kernels read. */
    if (port->type == THNEED_TYPE_UNKNOWN && element_size == sizeof(double))
        return FAIL(THNEED_ERROR_USAGE,
                    "it is %s, and the type of %s is unknown, expected the narrower type that the app "
                    "used, or its bytes as uint8",
                    thneed_type_name(array->type), port->name);
    size_t frame_elements = port->size / element_size;
    if (port->size % element_size != 0 || !holds_frames(array, port, frame_elements))
        return fail_shape(array, port);
    *frame_count = array->count / frame_elements;
    return THNEED_OK;
}
