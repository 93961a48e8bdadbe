/* OpenCL's error codes as statuses with messages. */
#pragma once

#include "base/error.h"

#include <CL/cl.h>

const char *opencl_error_name(cl_int code);

static inline thneed_status opencl_status(cl_int code)
{
    bool memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
                  code == CL_INVALID_BUFFER_SIZE;
    return memory ? THNEED_ERROR_MEMORY : THNEED_ERROR_DEVICE;
}

#define FAIL_OPENCL(code, action)                                                                            \
    FAIL(opencl_status(code), "cannot %s: %s (%d)", action, opencl_error_name(code), code)

#define TRY_OPENCL(call, action)                                                                             \
    do {                                                                                                     \
        cl_int tried_code = (call);                                                                          \
        if (tried_code != CL_SUCCESS)                                                                        \
            return FAIL_OPENCL(tried_code, action);                                                          \
    } while (0)
