/* Reads, writes, copies and fills. */
#pragma once

#include "capture/hooks/dispatch.h"

void hook_transfers(cl_icd_dispatch *table);
