#include "capture/hooks/dispatch.h"
#include "capture/state/recording.h"
#include "capture/ways_in.h"

#include <dlfcn.h>
#include <string.h>

/* Lets the shim recognize itself, or a copy of itself, under any file name. */
EXPORT const char thneed_capture_version[] = THNEED_VERSION;

static bool is_shim(void *handle)
{
    return dlsym(handle, "thneed_capture_version") != NULL;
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
    if (dlsym(RTLD_NEXT, "clGetPlatformIDs") && !is_shim(RTLD_NEXT))
        return true;
    for (size_t i = 0; i < COUNT_OF(usual_names); i++) {
        *handle = dlopen(usual_names[i], RTLD_NOW | RTLD_LOCAL);
        if (*handle && !is_shim(*handle))
            return true;
    }
    fputs("thneed: there is no OpenCL library but the shim itself: set THNEED_DRIVER to the real "
          "libOpenCL.so\n",
          stderr);
    return false;
}

static void look_up(void *handle, const char *name, void *function)
{
    void *address = dlsym(handle, name);
    memcpy(function, &address, sizeof address);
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
    return true;
}
