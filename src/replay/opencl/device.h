/* Finding and describing OpenCL devices. */
#pragma once

#include "graph/model.h"
#include "replay/opencl/errors.h"

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 64 };

struct device {
    cl_platform_id platform;
    cl_device_id id;
    struct target target;
};
typedef LIST(struct device) device_list;

THNEED_CHECKED thneed_status device_describe(struct arena *arena, cl_device_id id, struct device *device);
/* By their numbers; with a model, only up to the first of its targets. Fails if there is none. */
THNEED_CHECKED thneed_status devices_list(struct arena *arena, const thneed_model *model,
                                          device_list *devices);
/* See thneed_session_options.device. Without a choice, a device among the model's targets comes first. */
THNEED_CHECKED thneed_status device_pick(const char *choice, const thneed_model *model, cl_device_id *device);
/* An index into the model's targets, or NONE. */
size_t device_find_target(const struct device *device, const thneed_model *model);
/* Empty if the driver does not answer. */
const char *device_text(struct arena *arena, cl_device_id id, cl_device_info name);
/* Any integer or flag. 0 if the driver does not answer. */
uint64_t device_number(cl_device_id id, cl_device_info name);
bool device_has_extension(struct arena *arena, cl_device_id id, const char *extension);
