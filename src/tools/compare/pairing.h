/* Which tensor of one run stands for which of another. The arena must end the process when exhausted. */
#pragma once

#include "tools/tensors/reader.h"
#include "trial/comparison.h"

struct kept_tensor {
    const struct tensor *tensor;
    size_t last_launch; /* later than the tensor's own, if several launches each wrote a slice */
    struct span hull;
    span_set places; /* of the bytes, from the view's start; not kept up for joined slices */
    LIST(uint8_t) bytes;
};
typedef LIST(struct kept_tensor) kept_list;

/* Runs a frame. */
THNEED_CHECKED thneed_status keep_tensors(struct arena *arena, const thneed_model *model,
                                          struct tensor_reader *reader, kept_list *kept);

struct pair {
    const struct kept_tensor *a, *b; /* a is NULL if b has no counterpart */
    thneed_type type;
    struct difference difference;
};

struct pairing {
    LIST(struct pair) pairs; /* in the order of the second run */
    bool is_by_values;       /* since the runs' launches are unlike */
};

/* Where the launches are unlike, tensors with other values are paired only if the outputs differ. */
struct pairing pair_tensors(struct arena *arena, kept_list a, kept_list b, bool outputs_differ,
                            double tolerance);
