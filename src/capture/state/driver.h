/* What lies below the shim: the next layer, the loader or the vendor's library. */
#pragma once

#include "capture/state/recorder.h"

#include <CL/cl_icd.h>

extern cl_icd_dispatch driver;

/* A call of the shim's own, without the recorder's lock. If it fails, the recording ends with what it has.
 * Once the recording is over the call is not made, and gives false too. */
#define ASK(function, ...) (!recorder_is_over() && driver_succeeded(driver.function(__VA_ARGS__), #function))
bool driver_succeeded(cl_int code, const char *function);
