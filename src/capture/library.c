#include "capture/hooks/dispatch.h"
#include "capture/state/recording.h"
#include "capture/ways_in.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* Lets the shim recognize itself, or a copy of itself, under any file name. */
EXPORT const char thneed_capture_version[] = THNEED_VERSION;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct library taken;
static bool has_taken;

static bool is_shim(void *handle)
{
    return real_dlsym()(handle, "thneed_capture_version") != NULL;
}

void *library_find(struct library library, const char *name)
{
    void *address = library.find ? library.find(name) : real_dlsym()(library.handle, name);
    __asm__ volatile(
        "" ::
            : "memory"); /* no tail call: RTLD_NEXT counts from the caller, which must be the shim */
    return address;
}

/* A framework may export stubs for the functions that it uses itself. The shim also calls these. */
static const char *find_missing_function(struct library library)
{
    static const char *const needed[] = {"clGetPlatformIDs",      "clGetPlatformInfo", "clGetDeviceInfo",
                                         "clGetCommandQueueInfo", "clGetProgramInfo",  "clGetKernelInfo",
                                         "clGetImageInfo",        "clGetSamplerInfo",  "clGetEventInfo",
                                         "clRetainEvent",         "clReleaseEvent"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!library_find(library, needed[i]))
            return needed[i];
    return NULL;
}

static bool is_driver(struct library library)
{
    return (library.find || !is_shim(library.handle)) && !find_missing_function(library);
}

/* The first that is offered stays, and stays loaded. */
static struct library take(struct library offered)
{
    pthread_mutex_lock(&lock);
    bool is_first = !has_taken;
    if (is_first)
        taken = offered;
    has_taken = true;
    pthread_mutex_unlock(&lock);
    Dl_info file;
    if (is_first && dladdr(library_find(taken, "clGetPlatformIDs"), &file))
        (void)!dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    return taken;
}

static bool is_taken(void)
{
    pthread_mutex_lock(&lock);
    bool answer = has_taken;
    pthread_mutex_unlock(&lock);
    return answer;
}

/* The user's choice, the library that the app is linked with, or else the one that it has opened. */
static void take_unless_displaced(struct library opened)
{
    const char *path = settings()->driver_path;
    struct library first = {path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : RTLD_NEXT, NULL};
    if (first.handle && is_driver(first))
        take(first);
    else if (!path)
        take(opened);
}

bool library_is_ours(struct library opened, bool may_take)
{
    if (!is_taken() && may_take && is_driver(opened))
        take_unless_displaced(opened);
    void *own = is_taken() ? library_find(taken, "clGetKernelInfo") : NULL;
    return own && own == library_find(opened, "clGetKernelInfo");
}

/* Stubs load the driver at their first call, under a name that only they know, and look its functions up. */
static bool wake_stubs(void)
{
    __typeof__(clGetPlatformIDs) *stub =
        (__typeof__(stub))library_find((struct library){RTLD_NEXT, NULL}, "clGetPlatformIDs");
    if (stub && !is_shim(RTLD_NEXT))
        stub(0, NULL, &(cl_uint){0});
    return is_taken();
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
    if (is_taken() || is_driver((struct library){RTLD_NEXT, NULL}) || wake_stubs())
        return true;
    for (size_t i = 0; i < COUNT_OF(usual_names); i++) {
        *handle = dlopen(usual_names[i], RTLD_NOW | RTLD_LOCAL);
        if (*handle && !is_shim(*handle))
            return true;
    }
    *handle = RTLD_NEXT;
    if (real_dlsym()(RTLD_NEXT, "clGetPlatformIDs") && !is_shim(RTLD_NEXT))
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
    struct library library = take((struct library){handle, NULL});
#define ENTRY(result, name, ...) table->name = (__typeof__(table->name))library_find(library, #name);
#include "base/opencl_entry_points.h"
    ENTRY(cl_int, clUnloadCompiler, void)
    ENTRY(void, clSVMFree, cl_context, void *)
    const char *missing = find_missing_function(library);
    if (missing)
        fprintf(stderr,
                "thneed: the app is not recorded: its OpenCL library lacks %s. Set THNEED_DRIVER to the real "
                "libOpenCL.so\n",
                missing);
    return !missing;
}
