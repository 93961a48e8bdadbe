/* The making, retaining and releasing of buffers, sub-buffers and images. */
#pragma once

#include "capture/hooks/dispatch.h"

void hook_memory(cl_icd_dispatch *table);
