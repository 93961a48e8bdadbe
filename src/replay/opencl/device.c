#include "replay/opencl/device.h"

#include "serialize/memory_report.h"

#include <stdlib.h>
#include <string.h>

const char *device_text(struct arena *arena, cl_device_id id, cl_device_info name)
{
    size_t size = 0;
    char *text = clGetDeviceInfo(id, name, 0, NULL, &size) == CL_SUCCESS ? NEW(arena, char, size + 1) : NULL;
    return text && clGetDeviceInfo(id, name, size, text, NULL) == CL_SUCCESS ? text : "";
}

uint64_t device_number(cl_device_id id, cl_device_info name)
{
    uint64_t value = 0; /* a narrower answer lands in its low bytes, since hosts are little-endian */
    return clGetDeviceInfo(id, name, sizeof value, &value, NULL) == CL_SUCCESS ? value : 0;
}

bool device_has_extension(struct arena *arena, cl_device_id id, const char *extension)
{
    size_t length = strlen(extension);
    for (const char *at = device_text(arena, id, CL_DEVICE_EXTENSIONS); (at = strstr(at, extension));
         at += length)
        if (at[length] == ' ' || at[length] == 0)
            return true;
    return false;
}

/* The names are the key to the binaries, so none may be missing. */
thneed_status device_describe(struct arena *arena, cl_device_id id, struct device *device)
{
    enum { NAME_SIZE = 1024 };
    char(*names)[NAME_SIZE] = arena_allocate(arena, 4, NAME_SIZE);
    if (!names)
        return FAIL_MEMORY();
    *device = (struct device){.id = id, .target = {names[0], names[1], names[2], .version = names[3]}};
    cl_int code = clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &device->platform, NULL);
    if (code == CL_SUCCESS)
        code = clGetPlatformInfo(device->platform, CL_PLATFORM_NAME, NAME_SIZE - 1, names[0], NULL);
    if (code == CL_SUCCESS)
        code = clGetDeviceInfo(id, CL_DEVICE_NAME, NAME_SIZE - 1, names[1], NULL);
    if (code == CL_SUCCESS)
        code = clGetDeviceInfo(id, CL_DRIVER_VERSION, NAME_SIZE - 1, names[2], NULL);
    if (code == CL_SUCCESS)
        code = clGetDeviceInfo(id, CL_DEVICE_VERSION, NAME_SIZE - 1, names[3], NULL);
    TRY_OPENCL(code, "query the device");
    return THNEED_OK;
}

size_t device_find_target(const struct device *device, const thneed_model *model)
{
    EACH (target, model->targets)
        if (target_equal(target, &device->target))
            return INDEX_IN(model->targets, target);
    return NONE;
}

/* Listing a platform's devices starts its driver, so the search ends as soon as it has one of the targets. */
thneed_status devices_list(struct arena *arena, const thneed_model *model, device_list *devices)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (size_t platform = 0; platform < min_size(platform_count, MAX_PLATFORMS); platform++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) != CL_SUCCESS)
            continue;
        for (size_t i = 0; i < min_size(count, MAX_DEVICES); i++) {
            struct device *device = APPEND(arena, *devices);
            if (!device)
                return FAIL_MEMORY();
            TRY(device_describe(arena, ids[i], device));
            if (model && device_find_target(device, model) != NONE)
                return THNEED_OK;
        }
    }
    /* A loader passes over a driver that it cannot map, and says nothing. */
    uint64_t limit = memory_limit(RLIMIT_AS) ? memory_limit(RLIMIT_AS) : memory_limit(RLIMIT_DATA);
    if (devices->count == 0 && limit)
        return FAIL(THNEED_ERROR_MEMORY,
                    "no OpenCL driver loads within this process's memory limit of %llu bytes (ulimit -%c): "
                    "raise it, if a driver is installed",
                    (unsigned long long)limit, memory_limit(RLIMIT_AS) ? 'v' : 'd');
    const char *library = getenv("THNEED_DRIVER");
    if (devices->count == 0 && library && *library)
        return FAIL(THNEED_ERROR_DEVICE,
                    "there is no OpenCL device in THNEED_DRIVER (%s), or it does not load", library);
    if (devices->count == 0)
        return FAIL(THNEED_ERROR_DEVICE,
                    "there is no OpenCL device: install a driver, such as pocl-opencl-icd");
    return THNEED_OK;
}

static bool is_chosen(const char *choice, const struct device *device, size_t number)
{
    if (choice[strspn(choice, "0123456789")] == 0)
        return strtoull(choice, NULL, 10) == number;
    return strcasestr(device->target.device, choice) || strcasestr(device->target.platform, choice);
}

static thneed_status pick(struct arena *arena, const char *choice, const thneed_model *model,
                          cl_device_id *picked)
{
    device_list devices = {0};
    if (!choice || !*choice) {
        TRY(devices_list(arena, model, &devices));
        *picked = model && device_find_target(&LAST(devices), model) != NONE ? LAST(devices).id
                                                                             : devices.items[0].id;
        return THNEED_OK;
    }
    TRY(devices_list(arena, NULL, &devices));
    const char *known = "";
    ENUMERATE (number, device, devices) {
        if (is_chosen(choice, device, number)) {
            *picked = device->id;
            return THNEED_OK;
        }
        known = arena_format(arena, "%s%s%zu (%s, %s)", known, number ? ", " : "", number,
                             device->target.device, device->target.platform);
        if (!known)
            return FAIL_MEMORY();
    }
    device_was_unknown = true;
    return FAIL(THNEED_ERROR_USAGE, "no device matches \"%s\", expected one of: %s", choice, known);
}

thneed_status device_pick(const char *choice, const thneed_model *model, cl_device_id *device)
{
    struct arena arena = {0};
    thneed_status status = pick(&arena, choice, model, device);
    arena_free(&arena);
    return status;
}
