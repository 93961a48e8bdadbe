/* The real OpenCL library, which the shim's exports stand in front of. */
#pragma once

#include <CL/cl_icd.h>
#include <stdbool.h>

/* Fills the table with the library's functions. Says why on stderr, if there is no library. */
bool library_load(cl_icd_dispatch *table);
