/* The GPU that STRICT_PROFILE names, which the layer makes of a CPU driver's device. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdbool.h>

struct profile {
    const char *key, *platform, *vendor, *device, *version, *driver;
    bool shares_host_memory;
    cl_uint sub_buffer_alignment; /* bytes */
    cl_uint pitch_alignment;      /* pixels */
    size_t image_side, buffer_image_width;
    size_t group_size; /* at most; a kernel's own limit may be a half or a quarter */
    cl_ulong local_memory, largest_allocation;
    bool has_double;
    bool compiles_late; /* a build succeeds, and clCreateKernel fails */
    bool fails_late;    /* a launch with too large a group is accepted, and the next wait fails */
};

/* NULL without one. */
extern const struct profile *profile;

/* Each puts its functions in the table, in front of those that are there. */
void install_profile(cl_icd_dispatch *table);
void install_limits(cl_icd_dispatch *table);
void install_late_compiler(cl_icd_dispatch *table);

cl_int answer(const void *data, size_t size, size_t room, void *value, size_t *size_out);
