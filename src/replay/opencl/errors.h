/* OpenCL's error codes as statuses with messages. */
#pragma once

#include "base/error.h"

#include <CL/cl.h>

struct error_name {
    char text[48];
};
struct error_name opencl_error_name(cl_int code);

/* Sets the thread's error, and says whether it was for lack of memory. */
bool opencl_error_set(cl_int code, const char *action);

#define FAIL_OPENCL(code, action) (opencl_error_set(code, action) ? THNEED_ERROR_MEMORY : THNEED_ERROR_DEVICE)

#define TRY_OPENCL(call, action)                                                                             \
    do {                                                                                                     \
        cl_int tried_code = (call);                                                                          \
        if (tried_code != CL_SUCCESS)                                                                        \
            return FAIL_OPENCL(tried_code, action);                                                          \
    } while (0)
