/* Moving boxes of memory, whatever their kind. Nothing blocks unless its name says so. */
#pragma once

#include "graph/geometry.h"
#include "replay/opencl/errors.h"

struct place {
    cl_mem object;
    bool is_image;
    struct box box;
};

/* done may be NULL. */
cl_int enqueue_write(cl_command_queue queue, struct place to, const void *bytes, cl_event *done);
cl_int enqueue_read(cl_command_queue queue, struct place from, void *bytes, cl_event *done);
cl_int enqueue_copy(cl_command_queue queue, struct place from, struct place to, cl_event *done);
cl_int enqueue_fill(cl_command_queue queue, struct place to, struct bytes pattern, cl_event *done);

THNEED_CHECKED thneed_status read_and_wait(cl_command_queue queue, struct place from, void *bytes);
THNEED_CHECKED thneed_status write_and_wait(cl_command_queue queue, struct place to, const void *bytes);
