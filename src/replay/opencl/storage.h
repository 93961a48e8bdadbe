/* One allocation on a device. */
#pragma once

#include "replay/opencl/context.h"

struct storage {
    cl_mem object;
    struct mapping *mapping; /* the host memory behind it, if it is ours */
};

extern const cl_mem_flags access_flags[ACCESS_COUNT];

/* With the bytes that it has before the first frame. */
THNEED_CHECKED thneed_status storage_create(struct context *context, const thneed_model *model,
                                            size_t allocation, struct storage *storage);
/* No command that uses it may still be running. */
void storage_destroy(struct storage *storage);

/* Over the buffer, or from the bytes, or neither. */
THNEED_CHECKED thneed_status image_create(struct context *context, const struct image_layout *image,
                                          cl_mem_flags flags, cl_mem buffer, void *bytes, cl_mem *object);
