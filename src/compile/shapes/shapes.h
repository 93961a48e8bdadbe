/* The shapes of tensors, as the statements index them. How a kernel tiled its work leaves no trace in those.
 */
#pragma once

#include "compile/lift/lift.h"

/* For each batch, whether it may show a port's shape. */
bool *find_batches_near_ports(const struct plan *plan);
/* Only those with several axes, or with channels. */
found_shape_list find_array_shapes(const struct plan *plan, const struct lifted *lifted);

/* The strides at which an array's axes begin, in elements. Each divides the next. */
struct cuts {
    size_t count, strides[MAX_RANK - 1];
    size_t channel_stride; /* 0 if there is no such axis */
};

/* Leaves out a stride that does not suit the others. */
void add_cut(struct cuts *cuts, size_t stride);
/* None, unless the access goes through an array densely. weights is the statement's load of those, or NULL.
 */
struct cuts find_cuts(const struct statement *statement, const struct memory_access *access,
                      const struct memory_access *weights);
