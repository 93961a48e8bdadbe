/* The two ways in: as a layer of the ICD loader, which sees every app, or through the shim's own exports. */
#include "capture/hooks.h"
#include "capture/settings.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

/* Lets the shim recognize itself, or a copy of itself, under any file name. */
EXPORT const char thneed_capture_version[] = THNEED_VERSION;

cl_icd_dispatch driver;
static cl_icd_dispatch hooks, library;
static bool is_layer;
static const cl_icd_dispatch *exported_route = &library;

static void install_hooks(void)
{
    hooks = driver;
    if (settings()->passive)
        return;
    hook_memory(&hooks);
    hook_programs(&hooks);
    hook_arguments(&hooks);
    hook_launches(&hooks);
    hook_transfers(&hooks);
    hook_maps(&hooks);
    hook_synchronization(&hooks);
    hook_refusals(&hooks);
    hook_extensions(&hooks);
}

EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_needed)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char layer_name[] = "thneed capture";
    size_t needed = name == CL_LAYER_NAME ? sizeof layer_name : sizeof version;
    if ((name != CL_LAYER_NAME && name != CL_LAYER_API_VERSION) || (value && size < needed))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, name == CL_LAYER_NAME ? (const void *)layer_name : &version, needed);
    if (size_needed)
        *size_needed = needed;
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *below, cl_uint *own_count,
                          const cl_icd_dispatch **own)
{
    /* The shim's own calls reach this far into the table. */
    if (count <= offsetof(cl_icd_dispatch, clReleaseEvent) / sizeof(void *))
        return CL_INVALID_VALUE;
    /* Listed twice, or asked by a second loader: one table cannot sit above two others. */
    if (!below || !own_count || !own || driver.clGetPlatformIDs || !settings()->use_layer)
        return CL_INVALID_VALUE;
    memcpy(&driver, below, min_size(sizeof driver, count * sizeof(void *)));
    install_hooks();
    is_layer = true;
    *own = &hooks;
    *own_count = (cl_uint)min_size(count, sizeof hooks / sizeof(void *));
    return CL_SUCCESS;
}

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

static _Thread_local bool choosing;

static void choose_route(void)
{
    void *handle;
    if (!find_library(&handle))
        return;
#define ENTRY(result, name, ...) look_up(handle, #name, &library.name);
#include "capture/entry_points.h"
    ENTRY(cl_int, clUnloadCompiler, void)
    ENTRY(void, clSVMFree, cl_context, void *)
    /* A loader sets up its layers at its first call. */
    cl_uint platforms;
    choosing = true;
    if (library.clGetPlatformIDs)
        library.clGetPlatformIDs(0, NULL, &platforms);
    choosing = false;
    if (!is_layer) {
        driver = library;
        install_hooks();
        exported_route = &hooks;
    }
}

const cl_icd_dispatch *route(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (choosing)
        return &library;
    pthread_once(&once, choose_route);
    return exported_route;
}
