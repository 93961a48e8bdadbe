/* What each GPU says of itself. */
#include "profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The figures are those that clinfo shows on an Adreno 630, a Mali-G72 and a GeForce. */
static const struct profile profiles[] = {
    {"adreno", "QUALCOMM Snapdragon(TM)", "QUALCOMM", "QUALCOMM Adreno(TM)", "OpenCL 2.0 Adreno(TM) 630",
     "OpenCL 2.0 QUALCOMM build: strict", .shares_host_memory = true, .sub_buffer_alignment = 128,
     .pitch_alignment = 64, .image_side = 16384, .buffer_image_width = 1 << 27, .group_size = 1024,
     .local_memory = 32 << 10, .largest_allocation = 1 << 30, .compiles_late = true},
    {"mali", "ARM Platform", "ARM", "Mali-G72", "OpenCL 2.0 v1.r18p0-01rel0.strict", "2.0",
     .shares_host_memory = true, .sub_buffer_alignment = 128, .pitch_alignment = 16, .image_side = 65536,
     .buffer_image_width = 65536, .group_size = 384, .local_memory = 32 << 10, .largest_allocation = 1 << 30,
     .compiles_late = true, .fails_late = true},
    {"discrete", "Strict platform", "Strict", "Discrete card", "OpenCL 3.0 strict", "1.0",
     .sub_buffer_alignment = 512, .pitch_alignment = 32, .image_side = 32768, .buffer_image_width = 1 << 28,
     .group_size = 1024, .local_memory = 48 << 10, .largest_allocation = (cl_ulong)2 << 30,
     .has_double = true, .fails_late = true}};

const struct profile *profile;
static cl_icd_dispatch next;

cl_int answer(const void *data, size_t size, size_t room, void *value, size_t *size_out)
{
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

#define TEXT(text) answer(text, strlen(text) + 1, room, value, size_out)
#define VALUE(type, ...) answer(&(type){__VA_ARGS__}, sizeof(type), room, value, size_out)

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                                size_t *size_out)
{
    return name == CL_PLATFORM_NAME ? TEXT(profile->platform)
                                    : next.clGetPlatformInfo(platform, name, room, value, size_out);
}

static cl_int get_extensions(cl_device_id device, size_t room, void *value, size_t *size_out)
{
    static const char doubles[] = "cl_khr_fp64";
    char list[8192] = "";
    cl_int status = next.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof list, list, NULL);
    char *found = profile->has_double ? NULL : strstr(list, doubles);
    if (found)
        memset(found, ' ', strlen(doubles));
    return status == CL_SUCCESS ? TEXT(list) : status;
}

/* No more than the driver beneath can do. */
static size_t at_most(cl_device_id device, cl_device_info name, size_t limit)
{
    size_t real = 0;
    next.clGetDeviceInfo(device, name, sizeof real, &real, NULL);
    return real < limit ? real : limit;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                              size_t *size_out)
{
    const char *other_version = getenv("STRICT_DEVICE_VERSION");
    size_t group = profile->group_size;
    typedef size_t sizes[3];
    switch (name) {
    case CL_DEVICE_TYPE:
        return VALUE(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME:
        return TEXT(profile->device);
    case CL_DEVICE_VENDOR:
        return TEXT(profile->vendor);
    case CL_DEVICE_VERSION:
        return other_version ? TEXT(other_version) : TEXT(profile->version);
    case CL_DRIVER_VERSION:
        return TEXT(profile->driver);
    case CL_DEVICE_EXTENSIONS:
        return get_extensions(device, room, value, size_out);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return VALUE(cl_bool, profile->shares_host_memory);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
        return VALUE(cl_uint, 8 * profile->sub_buffer_alignment);
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
        return VALUE(cl_uint, profile->pitch_alignment);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
        return VALUE(size_t, at_most(device, name, profile->image_side));
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
        return VALUE(size_t, at_most(device, name, profile->buffer_image_width));
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return VALUE(size_t, group);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return VALUE(sizes, group, group, profile->shares_host_memory ? group : 64);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return VALUE(cl_device_local_mem_type, CL_LOCAL);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return VALUE(cl_ulong, profile->local_memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return VALUE(cl_ulong, at_most(device, name, profile->largest_allocation));
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        if (!profile->has_double)
            return VALUE(cl_device_fp_config, 0);
        break;
    default:
        break;
    }
    return next.clGetDeviceInfo(device, name, room, value, size_out);
}

static cl_device_type real_type(cl_device_type asked)
{
    return asked & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT) ? CL_DEVICE_TYPE_ALL
           : asked & CL_DEVICE_TYPE_CPU                          ? CL_DEVICE_TYPE_GPU
                                                                 : asked;
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices,
                          cl_uint *count)
{
    return next.clGetDeviceIDs(platform, real_type(type), room, devices, count);
}

static cl_context create_context(const cl_context_properties *properties, cl_device_type type,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data,
                                 cl_int *status)
{
    return next.clCreateContextFromType(properties, real_type(type), notify, data, status);
}

void install_profile(cl_icd_dispatch *table)
{
    const char *key = getenv("STRICT_PROFILE");
    if (!key || !*key)
        return;
    for (size_t i = 0; i < sizeof profiles / sizeof *profiles; i++)
        profile = strcmp(profiles[i].key, key) == 0 ? &profiles[i] : profile;
    if (!profile) {
        fprintf(stderr, "STRICT_PROFILE is \"%s\", expected adreno, mali or discrete\n", key);
        exit(2);
    }
    next = *table;
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceInfo = get_device_info;
    table->clGetDeviceIDs = get_devices;
    table->clCreateContextFromType = create_context;
    install_limits(table);
    install_late_compiler(table);
}
