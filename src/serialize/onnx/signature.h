/* The inputs and outputs that an ONNX file declares. */
#pragma once

#include "graph/model.h"

struct onnx_value {
    const char *name;
    bool is_output;
    thneed_type type; /* unknown where a model has no such type, and for what is no tensor */
    bool has_shape;
    index_list shape; /* 0 for a size that is left open */
};
typedef LIST(struct onnx_value) onnx_value_list;

/* Without the inputs that are weights. The arena must not give NULL. */
THNEED_CHECKED thneed_status onnx_read_signature(struct arena *arena, struct bytes file,
                                                 onnx_value_list *values);
