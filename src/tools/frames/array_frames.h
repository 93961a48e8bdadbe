/* How an array's axes stand for a port's frames. */
#pragma once

#include "serialize/arrays/npy.h"

/* Fails unless the array is a whole number of the port's frames, in a shape that leaves no doubt of it. */
THNEED_CHECKED thneed_status array_count_frames(const struct npy_header *array, const thneed_port *port,
                                                size_t *frame_count);
/* A frame axis, and then the port's shape, or one axis where that is unknown. */
struct npy_shape array_shape_of_frames(const thneed_port *port, size_t frame_count);
