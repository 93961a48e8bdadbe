/* How the shim gets between an app and its driver. */
#pragma once

#include <CL/cl_icd.h>
#include <stdbool.h>

/* The way in as a layer of the ICD loader, which sees every app, however that finds OpenCL.
 * Whether a loader has taken the shim as one of its layers. */
bool layer_is_active(void);

/* The real OpenCL library, which the shim's exports stand in front of.
 * Fills the table with the library's functions. Says why on stderr, if there is none that the shim can record
 * with. */
bool library_load(cl_icd_dispatch *table);
