/* The OpenCL API as symbols, for linked apps and for use as a drop-in libOpenCL.so. */
#include "capture/hooks.h"
#include "capture/parameters.h"

#include <stddef.h>

static void report_absence(cl_int *code)
{
    if (code)
        *code = CL_INVALID_OPERATION;
}

#define ENTRY(result, name, ...)                                                                             \
    EXPORT result name(MAP(DECLARE, __VA_ARGS__))                                                            \
    {                                                                                                        \
        const cl_icd_dispatch *table = route();                                                              \
        if (table->name)                                                                                     \
            return table->name(MAP(PASS, __VA_ARGS__));                                                      \
        report_absence(_Generic(p1, cl_int * : p1, default : NULL));                                         \
        return _Generic((result)0, cl_int : CL_INVALID_OPERATION, default : NULL);                           \
    }
#include "capture/entry_points.h"

EXPORT cl_int clUnloadCompiler(void)
{
    return route()->clUnloadCompiler ? route()->clUnloadCompiler() : CL_INVALID_OPERATION;
}

EXPORT void clSVMFree(cl_context context, void *pointer)
{
    if (route()->clSVMFree)
        route()->clSVMFree(context, pointer);
}
