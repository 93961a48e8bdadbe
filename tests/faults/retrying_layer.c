/* Lies above the shim, and makes any app one that tries again after a call has run out of resources. */
#include "layer.h"

#include <stdio.h>

#define ENTRY(result, name, ...)                                                                             \
    static result retry_##name(MAP(DECLARE, __VA_ARGS__))                                                    \
    {                                                                                                        \
        result answer = next->name(MAP(PASS, __VA_ARGS__));                                                  \
        if (answer != _Generic(answer, cl_int : CL_OUT_OF_RESOURCES, default : NULL))                        \
            return answer;                                                                                   \
        fputs("app: tries " #name " again\n", stderr);                                                       \
        return next->name(MAP(PASS, __VA_ARGS__));                                                           \
    }
#include "base/opencl_entry_points.h"
#undef ENTRY

static void wrap_all(cl_icd_dispatch *table)
{
#define ENTRY(result, name, ...) table->name = retry_##name;
#include "base/opencl_entry_points.h"
}
