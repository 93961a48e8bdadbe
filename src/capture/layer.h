/* The way in as a layer of the ICD loader, which sees every app, however that finds OpenCL. */
#pragma once

#include <stdbool.h>

/* Whether a loader has taken the shim as one of its layers. */
bool layer_is_active(void);
