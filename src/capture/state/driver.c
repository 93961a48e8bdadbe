#include "capture/state/recording.h"

cl_icd_dispatch driver;
const char *driver_library;

bool driver_succeeded(cl_int code, const char *function)
{
    if (code != CL_SUCCESS)
        recorder_fail("%s failed (%d)", function, code);
    return code == CL_SUCCESS;
}
