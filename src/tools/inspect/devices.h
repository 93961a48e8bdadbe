/* What the OpenCL devices here support, as plain data. */
#pragma once

#include "graph/model.h"

struct feature {
    const char *key, *label;
    enum { FEATURE_FLAG, FEATURE_COUNT, FEATURE_BYTES } kind;
    uint64_t value;
};

/* How many of a model's programs a device would get in each way. */
struct program_origins {
    size_t binary, unnamed_binary, source, missing;
};

struct listed_device {
    struct target names;
    bool is_default;
    const char *type, *opencl_version;
    LIST(struct feature) features; /* the same ones for every device */
    word_list languages, extensions;
    word_list image_formats; /* of 2D images that kernels can read, as "RGBA/FLOAT" */
    struct program_origins programs;
};
typedef LIST(struct listed_device) device_listing;

/* model may be NULL. The formats take a context. The arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status list_devices(struct arena *arena, const thneed_model *model, bool lists_formats,
                                          device_listing *listing);
