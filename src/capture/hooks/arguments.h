/* Kernels' arguments, and samplers. */
#pragma once

#include "capture/hooks/dispatch.h"

void hook_arguments(cl_icd_dispatch *table);
