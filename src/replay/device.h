/* Finding and describing OpenCL devices. */
#pragma once

#include "graph/model.h"
#include "replay/opencl.h"

struct device {
    cl_platform_id platform;
    cl_device_id id;
    struct target target;
};
typedef LIST(struct device) device_list;

THNEED_CHECKED thneed_status device_describe(struct arena *arena, cl_device_id id, struct device *device);
/* Every platform's devices, in the order that numbers them. */
THNEED_CHECKED thneed_status device_list_all(struct arena *arena, device_list *devices);
/* See thneed_session_options.device. Without a choice, a device among the model's targets comes first. */
THNEED_CHECKED thneed_status device_pick(struct arena *arena, const char *choice, const thneed_model *model,
                                         struct device *device);
/* An index into the model's targets, or NONE. */
size_t device_find_target(const struct device *device, const thneed_model *model);
/* Empty if the driver does not answer. */
const char *device_text(struct arena *arena, cl_device_id id, cl_device_info name);
bool device_has_extension(struct arena *arena, cl_device_id id, const char *extension);
