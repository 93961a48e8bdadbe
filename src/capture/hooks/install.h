#pragma once

#include <CL/cl_icd.h>

/* Takes the table below as the driver, and gives the one that records calls on their way to it. */
const cl_icd_dispatch *hooks_install(const cl_icd_dispatch *below, size_t entry_count);
