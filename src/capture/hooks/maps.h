/* A map is recorded as a read when it completes, and its unmap as a write. The distiller tells from the bytes
 * which of the two the app meant. */
#pragma once

#include "capture/hooks/dispatch.h"

void hook_maps(cl_icd_dispatch *table);
