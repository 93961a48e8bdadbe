/* The OpenCL library is loaded at its first use, so that a model with machine code runs where there is none.
 */
#include "base/opencl_signatures.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/auxv.h>

static bool load_library(void)
{
    const char *path = getauxval(AT_SECURE) ? NULL : getenv("THNEED_DRIVER");
    if (path && *path)
        return dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    return dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_GLOBAL) ||
           dlopen("libOpenCL.so", RTLD_LAZY | RTLD_GLOBAL);
}

/* One that the process has already comes first, as it would for a program that is linked with it. */
static void *find(void *_Atomic *known, const char *name)
{
    void *function = *known;
    if (function)
        return function;
    function = dlsym(RTLD_DEFAULT, name);
    if (!function && load_library())
        function = dlsym(RTLD_DEFAULT, name);
    *known = function;
    return function;
}

enum { NO_PLATFORM = -1001 };

static void report_absence(cl_int *code)
{
    if (code)
        *code = NO_PLATFORM;
}

/* The linker drops those that nothing calls. */
#define ENTRY(result, name, ...)                                                                             \
    __attribute__((visibility("hidden"))) result name(MAP(DECLARE, __VA_ARGS__))                             \
    {                                                                                                        \
        static void *_Atomic known;                                                                          \
        __typeof__(name) *function = (__typeof__(name) *)find(&known, #name);                                \
        if (function)                                                                                        \
            return function(MAP(PASS, __VA_ARGS__));                                                         \
        report_absence(_Generic(p1, cl_int * : p1, default : NULL));                                         \
        return _Generic((result)0, cl_int : NO_PLATFORM, default : NULL);                                    \
    }
#include "base/opencl_entry_points.h"
