/* The making, building and linking of programs. */
#pragma once

#include "capture/hooks/dispatch.h"

void hook_programs(cl_icd_dispatch *table);
