#include "capture/hooks/dispatch.h"
#include "capture/state/recording.h"
#include "capture/ways_in.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* Lets the shim recognize itself, or a copy of itself, under any file name. */
EXPORT const char thneed_capture_version[] = THNEED_VERSION;

static bool is_shim(void *handle)
{
    return dlsym(handle, "thneed_capture_version") != NULL;
}

static void look_up(void *handle, const char *name, void *function)
{
    void *address = dlsym(handle, name);
    memcpy(function, &address, sizeof address);
}

/* A framework may export stubs for the functions that it uses itself. The shim also calls these. */
static const char *find_missing_function(void *handle)
{
    static const char *const needed[] = {"clGetPlatformIDs",      "clGetPlatformInfo", "clGetDeviceInfo",
                                         "clGetCommandQueueInfo", "clGetProgramInfo",  "clGetKernelInfo",
                                         "clGetImageInfo",        "clGetSamplerInfo",  "clGetEventInfo",
                                         "clRetainEvent",         "clReleaseEvent"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!dlsym(handle, needed[i]))
            return needed[i];
    return NULL;
}

static bool is_driver(void *handle)
{
    return !is_shim(handle) && !find_missing_function(handle);
}

struct loaded_object {
    size_t skipped;
    const char *name;
};

static int name_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct loaded_object *wanted = data;
    wanted->name = info->dlpi_name;
    return wanted->skipped-- == 0;
}

/* Stubs load the driver at their first call, under a name that only they know. */
static void *find_driver_behind_stubs(void)
{
    __typeof__(clGetPlatformIDs) *stub;
    look_up(RTLD_NEXT, "clGetPlatformIDs", &stub);
    if (!stub || is_shim(RTLD_NEXT))
        return NULL;
    stub(0, NULL, &(cl_uint){0});
    struct loaded_object object;
    for (size_t index = 0; object.skipped = index, dl_iterate_phdr(name_object, &object); index++) {
        void *handle = *object.name ? dlopen(object.name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (handle && is_driver(handle))
            return handle;
        if (handle)
            dlclose(handle);
    }
    return NULL;
}

static bool find_library(void **handle)
{
    static const char *const usual_names[] = {"libOpenCL.so.1", "libOpenCL.so"};
    const char *path = settings()->driver_path;
    if (path) {
        *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (!*handle)
            fprintf(stderr, "thneed: cannot load THNEED_DRIVER: %s\n", dlerror());
        else if (is_shim(*handle))
            fprintf(stderr, "thneed: THNEED_DRIVER (%s) is the shim itself, expected the real libOpenCL.so\n",
                    path);
        return *handle && !is_shim(*handle);
    }
    *handle = RTLD_NEXT;
    if (is_driver(RTLD_NEXT) || (*handle = find_driver_behind_stubs()) != NULL)
        return true;
    for (size_t i = 0; i < COUNT_OF(usual_names); i++) {
        *handle = dlopen(usual_names[i], RTLD_NOW | RTLD_LOCAL);
        if (*handle && !is_shim(*handle))
            return true;
    }
    *handle = RTLD_NEXT;
    if (dlsym(RTLD_NEXT, "clGetPlatformIDs") && !is_shim(RTLD_NEXT))
        return true;
    fputs("thneed: there is no OpenCL library but the shim itself: set THNEED_DRIVER to the real "
          "libOpenCL.so\n",
          stderr);
    return false;
}

bool library_load(cl_icd_dispatch *table)
{
    void *handle;
    if (!find_library(&handle))
        return false;
#define ENTRY(result, name, ...) look_up(handle, #name, &table->name);
#include "capture/hooks/entry_points.h"
    ENTRY(cl_int, clUnloadCompiler, void)
    ENTRY(void, clSVMFree, cl_context, void *)
    const char *missing = find_missing_function(handle);
    if (missing)
        fprintf(stderr,
                "thneed: the app is not recorded: its OpenCL library lacks %s. Set THNEED_DRIVER to the real "
                "libOpenCL.so\n",
                missing);
    return !missing;
}
