/* The way in through symbols: the OpenCL API, for linked apps and for use as a drop-in libOpenCL.so. */
#include "capture/hooks/hooks.h"
#include "capture/state/recording.h"
#include "capture/ways_in.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static cl_icd_dispatch library;
static const cl_icd_dispatch *chosen = &library;
static _Thread_local bool is_choosing;

static void choose_table(void)
{
    is_choosing = true;
    bool can_record = library_load(&library);
    /* A loader sets up its layers at its first call. */
    if (can_record)
        library.clGetPlatformIDs(0, NULL, &(cl_uint){0});
    is_choosing = false;
    if (!can_record || layer_is_active())
        return;
    Dl_info file;
    driver_library = dladdr((void *)library.clGetPlatformIDs, &file) ? file.dli_fname : NULL;
    chosen = hooks_install(&library, sizeof library / sizeof(void *));
}

/* Where a call goes: to the hooks, or past them if the layer will see it anyway. */
static const cl_icd_dispatch *next_table(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (is_choosing)
        return &library;
    pthread_once(&once, choose_table);
    return chosen;
}

static void report_absence(cl_int *code)
{
    if (code)
        *code = CL_INVALID_OPERATION;
}

#define ENTRY(result, name, ...)                                                                             \
    EXPORT result name(MAP(DECLARE, __VA_ARGS__))                                                            \
    {                                                                                                        \
        const cl_icd_dispatch *table = next_table();                                                         \
        if (table->name)                                                                                     \
            return table->name(MAP(PASS, __VA_ARGS__));                                                      \
        report_absence(_Generic(p1, cl_int * : p1, default : NULL));                                         \
        return _Generic((result)0, cl_int : CL_INVALID_OPERATION, default : NULL);                           \
    }
#include "base/opencl_entry_points.h"

EXPORT cl_int clUnloadCompiler(void)
{
    return next_table()->clUnloadCompiler ? next_table()->clUnloadCompiler() : CL_INVALID_OPERATION;
}

EXPORT void clSVMFree(cl_context context, void *pointer)
{
    if (next_table()->clSVMFree)
        next_table()->clSVMFree(context, pointer);
}

/* By aliases, since an app's stubs may hold the names themselves. */
#undef ENTRY
#define ENTRY(result, name, ...) static __typeof__(name) own_##name __attribute__((alias(#name)));
#include "base/opencl_entry_points.h"
ENTRY(void, clSVMFree, void)

void *export_find(const char *wanted)
{
#undef ENTRY
#define ENTRY(result, name, ...) {#name, (void *)own_##name},
    static const struct {
        const char *name;
        void *address;
    } exports[] = {
#include "base/opencl_entry_points.h"
        ENTRY(void, clSVMFree, void)};
    for (size_t i = 0; i < sizeof exports / sizeof *exports; i++)
        if (strcmp(exports[i].name, wanted) == 0)
            return exports[i].address;
    return NULL;
}
