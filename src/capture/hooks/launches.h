/* Kernel launches. */
#pragma once

#include "capture/hooks/dispatch.h"

void hook_launches(cl_icd_dispatch *table);
